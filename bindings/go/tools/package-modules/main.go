// Command package-modules adds the Go modules to a prefix in which libhalfopen is installed.
//
//	package-modules VERSION PREFIX
//
// It writes PREFIX/share/goproxy, a directory that GOPROXY can name, and the pkg-config file that
// the modules link with. Run it in the repository root.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const baseModulePath = "halfopen.dev/go"

// packagesByModule lists the directories of the released packages, relative to their module.
var packagesByModule = map[string][]string{
	"bindings/go":              {".", "halfopenhttp"},
	"bindings/go/halfopengrpc": {"."},
	"bindings/go/halfopenprom": {"."},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 || os.Args[2] == "" {
		log.Fatal("usage: package-modules VERSION PREFIX")
	}
	version, prefix := os.Args[1], os.Args[2]
	if err := writePkgConfig(filepath.Join(prefix, "lib/pkgconfig")); err != nil {
		log.Fatal(err)
	}
	for moduleDirectory := range packagesByModule {
		if err := packageModule(moduleDirectory, version, filepath.Join(prefix, "share/goproxy")); err != nil {
			log.Fatalf("%s: %v", moduleDirectory, err)
		}
	}
}

// writePkgConfig derives halfopen-go.pc from halfopen.pc. It selects the static library, so that a
// Go program runs without libhalfopen.
func writePkgConfig(directory string) error {
	text, err := os.ReadFile(filepath.Join(directory, "halfopen.pc"))
	if err != nil {
		return err
	}
	text = regexp.MustCompile(`(?m)^Libs: .*`).ReplaceAllLiteral(text, []byte("Libs: ${libdir}/libhalfopen.a"))
	return writeFile(filepath.Join(directory, "halfopen-go.pc"), text)
}

// packageModule writes one version of a module in the layout of the GOPROXY protocol.
func packageModule(moduleDirectory, version, proxyDirectory string) error {
	goMod, err := readReleaseGoMod(moduleDirectory, version)
	if err != nil {
		return err
	}
	stagingDirectory, err := os.MkdirTemp("", "package-modules")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stagingDirectory)
	if err := stageFiles(moduleDirectory, goMod, stagingDirectory); err != nil {
		return err
	}
	release := module.Version{Path: modfile.ModulePath(goMod), Version: version}
	var archive bytes.Buffer
	if err := zip.CreateFromDir(&archive, release, stagingDirectory); err != nil {
		return err
	}
	outputDirectory := filepath.Join(proxyDirectory, release.Path, "@v")
	return errors.Join(
		writeFile(filepath.Join(outputDirectory, version+".zip"), archive.Bytes()),
		writeFile(filepath.Join(outputDirectory, version+".mod"), goMod),
		writeFile(filepath.Join(outputDirectory, version+".info"), fmt.Appendf(nil, "{\"Version\":%q}\n", version)),
		writeVersionList(outputDirectory),
	)
}

// readReleaseGoMod returns the module's go.mod, in which a requirement on version replaces the
// checkout's relative path to the base module.
func readReleaseGoMod(moduleDirectory, version string) ([]byte, error) {
	path := filepath.Join(moduleDirectory, "go.mod")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(path, text, nil)
	if err != nil {
		return nil, err
	}
	if file.Module.Mod.Path != baseModulePath {
		if err := errors.Join(file.DropReplace(baseModulePath, ""), file.AddRequire(baseModulePath, version)); err != nil {
			return nil, err
		}
	}
	file.Cleanup()
	return file.Format()
}

// stageFiles copies goMod, the licenses and the non-test sources to stagingDirectory.
func stageFiles(moduleDirectory string, goMod []byte, stagingDirectory string) error {
	errs := []error{
		writeFile(filepath.Join(stagingDirectory, "go.mod"), goMod),
		copyNonTestFiles("LICENSE-*", stagingDirectory),
	}
	for _, directory := range packagesByModule[moduleDirectory] {
		errs = append(errs, copyNonTestFiles(filepath.Join(moduleDirectory, directory, "*.go"), filepath.Join(stagingDirectory, directory)))
	}
	return errors.Join(errs...)
}

func copyNonTestFiles(pattern, outputDirectory string) error {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		return fmt.Errorf("no file matches %s", pattern)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := writeFile(filepath.Join(outputDirectory, filepath.Base(path)), content); err != nil {
			return err
		}
	}
	return nil
}

// writeVersionList lists every version in directory, including those of earlier installations.
func writeVersionList(directory string) error {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return err
	}
	var list []byte
	for _, entry := range entries {
		if version, found := strings.CutSuffix(entry.Name(), ".info"); found {
			list = fmt.Appendln(list, version)
		}
	}
	return writeFile(filepath.Join(directory, "list"), list)
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
