// Takes the framework's System.Runtime.dll and folders of sources. Prints each folder's errors and public API as JSON.
//
// The runtimes of Protobuf and gRPC are not at hand, so only declarations are checked, and no method's body.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

// A type that is not found, and a member that overrides or implements one of such a type.
string[] ofMissingRuntime = ["CS0234", "CS0246", "CS0400", "CS0115", "CS0538"];
var framework = MetadataReference.CreateFromFile(args[0]);
var options = new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary, concurrentBuild: false);
foreach (var folder in args.Skip(1)) {
  var paths = Directory.EnumerateFiles(folder, "*.cs", SearchOption.AllDirectories);
  var trees = paths.Select(path => CSharpSyntaxTree.ParseText(File.ReadAllText(path)));
  var compilation = CSharpCompilation.Create("generated", trees, [framework], options);
  var errors = compilation.GetParseDiagnostics().Concat(compilation.GetDeclarationDiagnostics())
      .Where(it => it.Severity == DiagnosticSeverity.Error && !ofMissingRuntime.Contains(it.Id))
      .Select(it => $"{it.Id}: {it.GetMessage()}");
  var names = Listed(compilation.Assembly.GlobalNamespace);
  Console.WriteLine(JsonSerializer.Serialize(new { errors, names }));
}

static IEnumerable<string> Listed(INamespaceOrTypeSymbol holder) =>
    holder.GetMembers().Where(it => it.DeclaredAccessibility == Accessibility.Public).SelectMany(it => it switch {
      INamespaceSymbol space => Listed(space),
      INamedTypeSymbol type => Listed(type).Append($"{type.TypeKind} {type}"),
      IFieldSymbol field => [$"{field} {field.Type} {field.ConstantValue}"],
      IPropertySymbol property => [$"{property} {property.Type}"],
      IMethodSymbol method => [$"{method} {method.ReturnType}"],
      _ => [],
    });
