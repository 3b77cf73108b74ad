// Package upgrade reads the schema changes that ship inside the Temporal server's module.
package upgrade

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"go.temporal.io/server/common/persistence"
	"go.temporal.io/server/schema"
)

// Step takes a schema from the version before it to Version.
type Step struct {
	Version       string
	MinCompatible string
	Statements    []string
}

// Compare orders versions such as 0.9 and 0.10. One that is empty or malformed counts as 0.0.
func Compare(a, b string) int {
	first, _ := semver.ParseTolerant(a)
	second, _ := semver.ParseTolerant(b)
	return first.Compare(second)
}

// Steps returns, in order, the changes that follow the version after, for a schema such as "sqlite/v3/temporal".
func Steps(schemaDir, after string) ([]Step, error) {
	manifests, err := fs.Glob(schema.Assets(), path.Join(schemaDir, "versioned/*/manifest.json"))
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, manifest := range manifests {
		step, err := readStep(manifest)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", manifest, err)
		}
		if Compare(step.Version, after) > 0 {
			steps = append(steps, step)
		}
	}
	slices.SortFunc(steps, func(a, b Step) int { return Compare(a.Version, b.Version) })
	return steps, nil
}

func readStep(manifestPath string) (Step, error) {
	data, err := fs.ReadFile(schema.Assets(), manifestPath)
	if err != nil {
		return Step{}, err
	}
	var manifest struct {
		CurrVersion, MinCompatibleVersion string
		SchemaUpdateCqlFiles              []string
	}
	if err := json.Unmarshal(data, &manifest); err != nil {
		return Step{}, err
	}
	step := Step{Version: manifest.CurrVersion, MinCompatible: manifest.MinCompatibleVersion}
	for _, name := range manifest.SchemaUpdateCqlFiles {
		statements, err := Statements(path.Join(path.Dir(manifestPath), name))
		if err != nil {
			return Step{}, err
		}
		step.Statements = append(step.Statements, statements...)
	}
	return step, nil
}

// Statements splits one of the module's SQL files.
func Statements(file string) ([]string, error) {
	script, err := fs.ReadFile(schema.Assets(), file)
	if err != nil {
		return nil, err
	}
	return persistence.LoadAndSplitQueryFromReaders([]io.Reader{strings.NewReader(string(script))})
}
