package project

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"regexp"
)

// keptFiles runs `cfn generate` for a type in a project at dir, and returns the files that the
// checkout keeps of it: the model and the reference pages.
func (c Checkout) keptFiles(ctx context.Context, dir string, source Type) (Files, error) {
	if err := c.Assemble(dir, source, source.Name); err != nil {
		return nil, err
	}
	if err := c.generateIn(ctx, dir, source.Name); err != nil {
		return nil, err
	}
	output := os.DirFS(dir)
	model, err := fs.ReadFile(output, "cmd/resource/model.go")
	if err != nil {
		return nil, err
	}
	files := Files{path.Join(source.Name.Folder(), "model.go"): adoptModel(model, source.Name)}
	if source.Name.String() == RootType {
		return files, nil // Its pages are the root project's docs/.
	}
	pages, err := fs.Glob(output, "docs/*.md")
	if err != nil {
		return nil, err
	}
	for _, page := range pages {
		if files[path.Join(source.Name.Reference(), path.Base(page))], err = fs.ReadFile(output, page); err != nil {
			return nil, err
		}
	}
	return files, nil
}

var severalTypes = regexp.MustCompile(`"type":\s*\[\s*("\w+")[^\]]*\]`)

// generateIn runs `cfn generate` in an assembled project. The plugin crashes on a value with several
// types, such as a port that may be a dynamic reference, so it is shown only the first of them.
func (c Checkout) generateIn(ctx context.Context, dir string, name Name) error {
	file := name.Slug() + ".json"
	schema, err := fs.ReadFile(os.DirFS(dir), file)
	if err != nil {
		return err
	}
	if err := (Files{file: severalTypes.ReplaceAll(schema, []byte(`"type": $1`))}).Write(dir); err != nil {
		return err
	}
	if err := c.CFN(ctx, dir, "generate"); err != nil {
		return err
	}
	return Files{file: schema}.Write(dir)
}

// Reference is the folder of the type's generated pages, for any type but the root's.
func (n Name) Reference() string { return path.Join("manual", "reference", n.Slug()) }

// adoptModel moves the plugin's model into the type's package. omitzero keeps the empty lists that
// omitempty would drop, and the blank line keeps the plugin's notice out of the package's comment.
func adoptModel(model []byte, name Name) []byte {
	model = bytes.Replace(model, []byte("\npackage resource\n"), []byte("\n\npackage "+name.Package()+"\n"), 1)
	return bytes.ReplaceAll(model, []byte(`,omitempty"`), []byte(`,omitzero"`))
}

// Generate brings a type's generated files up to date with its schema and its service's configuration.
func (c Checkout) Generate(ctx context.Context, source Type) error {
	if err := c.Splice(source); err != nil {
		return err
	}
	files, err := c.keptFiles(ctx, c.Path("build", "generate", source.Name.Slug()), source)
	if err != nil {
		return err
	}
	// The page of a nested object that the schema has lost must go too.
	if err := os.RemoveAll(c.Path(source.Name.Reference())); err != nil {
		return err
	}
	if err := files.Write(string(c)); err != nil {
		return err
	}
	if source.Name.String() == RootType {
		return c.CFN(ctx, string(c), "generate")
	}
	return nil
}
