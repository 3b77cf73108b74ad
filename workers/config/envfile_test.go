package config

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnvValuesStayText(t *testing.T) {
	for line, want := range map[string]string{
		`KEY=sk-$HOME${X}$(id)`:          `sk-$HOME${X}$(id)`,
		`KEY="sk-$HOME"`:                 `sk-$HOME`,
		`KEY='a \" # b' # comment`:       `a \" # b`,
		`KEY="a\"b\\c\n"`:                `a"b\c\n`,
		` export  KEY = a=b== `:          `a=b==`,
		`KEY=a#b # comment`:              `a#b`,
		`KEY= # comment`:                 ``,
		"export\u00a0KEY\u3000=a\u3000b": "a\u3000b",
		"KEY=old\nKEY=new":               `new`,
	} {
		variables, err := parseEnv("env", "# keys\n\n"+line)
		require.NoError(t, err, line)
		assert.Equal(t, map[string]string{"KEY": want}, variables, line)
	}
}

func TestEnvMistakesNameTheLineAndKeepTheSecret(t *testing.T) {
	for _, line := range []string{`secret`, `KEY: secret`, `KEY="secret`, `KEY='a'secret`, `KEY=“secret”`, "KEY=secret\ufffd", `WXFLOW_HOME=secret`} {
		_, err := parseEnv("env", "A=1\n"+line)
		require.ErrorContains(t, err, "env:2: ", line)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestTheRealEnvironmentWinsOverTheEnvFile(t *testing.T) {
	folders := FoldersIn(t.TempDir())
	require.NoError(t, ApplyEnvFile(folders), "the file is optional")
	t.Setenv("TEST_SET", "shell")
	t.Setenv("TEST_UNSET", "")
	require.NoError(t, os.Unsetenv("TEST_UNSET"))
	require.NoError(t, os.WriteFile(folders.EnvFile(), []byte("\ufeffTEST_UNSET=file\r\nTEST_SET=file\r\n"), 0o600))
	require.NoError(t, ApplyEnvFile(folders))
	assert.Equal(t, "shell", os.Getenv("TEST_SET"))
	assert.Equal(t, "file", os.Getenv("TEST_UNSET"))
}

func FuzzEnvFile(f *testing.F) {
	f.Add(`export A="b\"" # $c`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseEnv("env", text) // must not panic
		if strings.ContainsAny(text, "\n"+string(utf8.RuneError)) {
			return
		}
		variables, err := parseEnv("env", `KEY="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)+`"`)
		require.NoError(t, err)
		require.Equal(t, text, variables["KEY"])
	})
}
