// Type-checks one generated package in each folder, and prints its exported API as JSON.
//
// Usage: lister FOLDER... The runtime is read from its source in GOPATH.
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

type api struct {
	Errors []string `json:"errors"`
	Names  []string `json:"names"`
}

func (a *api) add(words ...any) {
	a.Names = append(a.Names, strings.TrimSpace(fmt.Sprintln(words...)))
}

func spelled(kind types.Type) string {
	return types.TypeString(kind, func(it *types.Package) string { return it.Name() })
}

func (a *api) listFields(owner string, record *types.Struct) {
	for index := 0; index < record.NumFields(); index++ {
		field, tag := record.Field(index), reflect.StructTag(record.Tag(index))
		if !field.Exported() || strings.HasPrefix(field.Name(), "XXX_") {
			continue
		}
		// With the number, a name that passes to another field counts as lost.
		name, number := owner+"."+field.Name(), strings.Split(tag.Get("protobuf")+",", ",")[1]
		a.add(name, spelled(field.Type()), "#"+number)
		if field.Embedded() {
			a.add(name, "is embedded")
		}
		key, flags, _ := strings.Cut(tag.Get("json"), ",")
		if key == "" && !field.Embedded() {
			key = field.Name()
		}
		if key != "-" && number != "" {
			a.add(name, "in JSON:", key, strings.Contains(flags, "string"))
		}
		for _, other := range []string{"yaml", "db"} {
			if value, ok := tag.Lookup(other); ok {
				a.add(name, other, value)
			}
		}
	}
}

func (a *api) list(scope *types.Scope) {
	for _, name := range scope.Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := scope.Lookup(name).(type) {
		case *types.Const:
			a.add(name, spelled(object.Type()), object.Val())
		case *types.TypeName:
			a.add("type", name)
			named := object.Type().(*types.Named)
			for index := 0; index < named.NumMethods(); index++ {
				if method := named.Method(index); method.Exported() {
					a.add(name+"."+method.Name()+"()", spelled(method.Type().(*types.Signature).Results()))
				}
			}
			if record, ok := named.Underlying().(*types.Struct); ok {
				a.listFields(name, record)
			}
		default:
			a.add(name)
		}
	}
}

func main() {
	positions := token.NewFileSet()
	runtime := importer.ForCompiler(positions, "source", nil)
	for _, folder := range os.Args[1:] {
		a := &api{Errors: []string{}, Names: []string{}}
		fail := func(err error) { a.Errors = append(a.Errors, err.Error()) }
		paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
		var files []*ast.File
		for _, path := range paths {
			if file, err := parser.ParseFile(positions, path, nil, 0); err != nil {
				fail(err)
			} else {
				files = append(files, file)
			}
		}
		config := types.Config{Importer: runtime, Error: fail}
		checked, _ := config.Check("yard", positions, files, nil)
		a.list(checked.Scope())
		json.NewEncoder(os.Stdout).Encode(a)
	}
}
