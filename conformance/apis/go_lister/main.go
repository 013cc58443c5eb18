// Type-checks generated packages and prints their exported APIs as JSON.
//
// Usage: lister EXPORTS ROOT... Each line of EXPORTS names a runtime package and its export file. Below a ROOT, a
// folder's path is its package's import path.
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var positions = token.NewFileSet()

type api struct {
	Errors  []string `json:"errors"`
	Names   []string `json:"names"`
	root    string
	runtime types.Importer
	checked map[string]*types.Package // nil while it is being checked
}

// gRPC's library is not at hand. go/types then lets every use of it pass, and checks the rest.
func (a *api) fail(err error) {
	if !strings.Contains(err.Error(), "could not import google.golang.org/grpc") {
		a.Errors = append(a.Errors, err.Error())
	}
}

func (a *api) Import(path string) (*types.Package, error) {
	if known, seen := a.checked[path]; seen {
		if known == nil {
			return nil, fmt.Errorf("import cycle")
		}
		return known, nil
	}
	folder := filepath.Join(a.root, path)
	if _, err := os.Stat(folder); err != nil {
		return a.runtime.Import(path)
	}
	found, err := build.ImportDir(folder, 0)
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, name := range found.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(folder, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	a.checked[path] = nil
	config := types.Config{Importer: a, Error: a.fail}
	checked, _ := config.Check(path, positions, files, nil)
	a.checked[path] = checked
	a.list(checked)
	return checked, nil
}

// A type as callers can write it. An alias may stand for it, so its package is left out.
func spelled(kind types.Type) string {
	if signature, ok := kind.(*types.Signature); ok && signature.Results().Len() == 1 {
		return types.TypeString(signature.Params(), unqualified) + " " + spelled(signature.Results().At(0).Type())
	}
	if named, ok := kind.(*types.Named); ok && !named.Obj().Exported() {
		return "unexported"
	}
	return types.TypeString(kind, unqualified)
}

func unqualified(*types.Package) string { return "" }

func (a *api) list(checked *types.Package) {
	add := func(words ...any) {
		a.Names = append(a.Names, checked.Path()+" "+checked.Name()+": "+strings.TrimSpace(fmt.Sprintln(words...)))
	}
	for _, name := range checked.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := checked.Scope().Lookup(name).(type) {
		case *types.Const:
			add(name, spelled(object.Type()), object.Val())
		case *types.TypeName:
			add("type", name)
			for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
				if method.Obj().Exported() {
					add(name+"."+method.Obj().Name(), spelled(method.Type()))
				}
			}
			record, ok := object.Type().Underlying().(*types.Struct)
			for index := 0; ok && index < record.NumFields(); index++ {
				if field := record.Field(index); field.Exported() && !strings.HasPrefix(field.Name(), "XXX_") {
					add(name+"."+field.Name(), spelled(field.Type()), fieldNumber(record.Tag(index)))
				}
			}
		default:
			add(name, spelled(object.Type()))
		}
	}
}

// So that a name which passes to another field of the same type counts as lost.
func fieldNumber(tag string) string {
	if parts := strings.Split(tag, ","); len(parts) > 1 {
		return "#" + parts[1]
	}
	return ""
}

func main() {
	listing, err := os.ReadFile(os.Args[1])
	if err != nil {
		panic(err)
	}
	exports := map[string]string{}
	for _, line := range strings.Split(string(listing), "\n") {
		path, file, _ := strings.Cut(line, " ")
		exports[path] = file
	}
	runtime := importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})
	for _, root := range os.Args[2:] {
		a := &api{Errors: []string{}, Names: []string{}, root: root, runtime: runtime}
		a.checked = map[string]*types.Package{}
		filepath.WalkDir(root, func(file string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(file, ".go") {
				path, _ := filepath.Rel(root, filepath.Dir(file))
				if _, err := a.Import(filepath.ToSlash(path)); err != nil {
					a.fail(err)
				}
			}
			return nil
		})
		json.NewEncoder(os.Stdout).Encode(a)
	}
}
