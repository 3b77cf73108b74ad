package service

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wxflow/wxflow/workers/config"
)

// placeVariables say where files are, so the service must share them with the shell that installed it.
// Nothing else is copied: secrets belong in the env file, and settings in config.toml.
var placeVariables = []string{"WXFLOW_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "PI_CODING_AGENT_DIR"}

// Definition is what the service runs.
type Definition struct {
	Program     string
	Environment map[string]string
}

// Here defines a service that runs this binary with this shell's folders and PATH, so that it finds the same Pi, Node and tools.
func Here() (Definition, error) {
	program, err := os.Executable()
	if err != nil {
		return Definition{}, fmt.Errorf("find wxflow's own path: %w", err)
	}
	var path []string
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(folder) && !slices.Contains(path, folder) {
			path = append(path, folder)
		}
	}
	d := Definition{Program: program, Environment: map[string]string{"PATH": strings.Join(path, ":")}}
	for _, name := range placeVariables {
		value := os.Getenv(name)
		if value == "" || strings.HasPrefix(name, "XDG_") && !filepath.IsAbs(value) {
			continue
		}
		if d.Environment[name], err = config.AbsolutePath(value); err != nil {
			return Definition{}, err
		}
	}
	for name, value := range d.Environment {
		if !isOneLine(value) {
			return Definition{}, fmt.Errorf("%s holds a control character or is not UTF-8, which a service file cannot carry; set it to a plain path", name)
		}
	}
	return d, nil
}

// CheckVariables fails if this process has variables that matter to the worker, but that the service lacks.
func (d Definition) CheckVariables(folders config.Folders) error {
	inFile, err := config.ReadEnvFile(folders)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && mattersToWorker(name) && inFile[name] == "" && d.Environment[name] == "" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return fmt.Errorf("the service will not see this shell's %s; put what it needs in %s", strings.Join(names, ", "), folders.EnvFile())
}

func mattersToWorker(name string) bool {
	return slices.Contains(config.SettingVariables(), name) || name == "PI_CODING_AGENT_DIR" || strings.EqualFold(name, "https_proxy") ||
		strings.HasPrefix(name, "TEMPORAL_") || strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_OAUTH_TOKEN")
}

func (d Definition) dataFolder() string {
	if home := d.Environment["WXFLOW_HOME"]; home != "" {
		return config.FoldersIn(home).Data
	}
	if base := d.Environment["XDG_DATA_HOME"]; base != "" {
		return filepath.Join(base, "wxflow")
	}
	return filepath.Join(os.Getenv("HOME"), ".local", "share", "wxflow")
}

func isOneLine(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
