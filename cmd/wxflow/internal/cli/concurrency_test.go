package cli

import (
	"fmt"
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/workers/config"
)

func TestTwentyCommandsAtOnceLoseNoChange(t *testing.T) {
	home := t.TempDir()
	t.Setenv("WXFLOW_HOME", home)
	var names []string
	var commands sync.WaitGroup
	for i := range 20 {
		name := fmt.Sprint("project-", i)
		names = append(names, name)
		commands.Go(func() {
			output, err := exec.Command("wxflow", "project", "create", name, "--cwd", home).CombinedOutput()
			assert.NoError(t, err, "%s", output)
		})
	}
	commands.Wait()
	registry, err := config.LoadRegistry(config.FoldersIn(home))
	require.NoError(t, err)
	assert.ElementsMatch(t, names, registry.ProjectNames())
}
