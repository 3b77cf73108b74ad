package activities

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/activities/wechat"
)

func TestGitIgnoresOurFolderHoweverTheFileWasSaved(t *testing.T) {
	dir := t.TempDir()
	git := func(args ...string) error {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		return cmd.Run()
	}
	require.NoError(t, git("init", "--quiet"), "this test needs Git; install it")
	path := filepath.Join(dir, ".gitignore")
	for rules, added := range map[string]string{
		"":                        ".pi-weixin/\n",
		"dist":                    "\n.pi-weixin/\n",
		"dist\r\n":                ".pi-weixin/\r\n",
		"# .pi-weixin/\n":         ".pi-weixin/\n",
		"  .pi-weixin/\n":         ".pi-weixin/\n",
		".pi-weixin/\t\n":         ".pi-weixin/\n",
		"dist\r.pi-weixin/\r":     "\n.pi-weixin/\n",
		"\xff\xfed\x00\n\x00":     "\n.pi-weixin/\n",
		"\ufeff.pi-weixin/  \r\n": "",
		"dist\n/.pi-weixin":       "",
	} {
		require.NoError(t, os.WriteFile(path, []byte(rules), 0o600))
		for range 2 {
			require.NoError(t, ignoreOwnFolder(dir))
		}
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, rules+added, string(after))
		assert.NoError(t, git("check-ignore", "--quiet", ".pi-weixin/inbox/1/a.txt"), "%q", rules)
	}
}

func TestAGitignoreThatLinksOutOfTheProjectIsLeftAlone(t *testing.T) {
	dir, outside := t.TempDir(), filepath.Join(t.TempDir(), "other")
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, ".gitignore")))
	assert.Error(t, ignoreOwnFolder(dir))
	assert.NoFileExists(t, outside)
}

func FuzzMissingRule(f *testing.F) {
	f.Add("\ufeffdist\r\n.pi-weixin")
	f.Fuzz(func(t *testing.T, rules string) { require.Empty(t, missingRule(rules+missingRule(rules))) })
}

func TestASendersFileNameIsKeptWhereItCanBe(t *testing.T) {
	for name, want := range map[string]string{
		"报告 (1).pdf": "报告 (1).pdf", "../../a.txt": "a.txt", `C:\Users\me\a.txt`: "a.txt", "a\nb\x00": "a_b_", "..": "file", "": "file", "dir/": "file",
	} {
		assert.Equal(t, want, safeName(wechat.Media{Kind: wechat.File, Name: name}))
	}
	assert.True(t, strings.HasSuffix(safeName(wechat.Media{Name: strings.Repeat("长", 200) + ".pdf"}), "长.pdf"))
}

func FuzzSafeName(f *testing.F) {
	for _, seed := range []string{"../a", `..\..`, ". .", strings.Repeat("长", 200)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		safe := safeName(wechat.Media{Kind: wechat.File, Name: name})
		require.Equal(t, "inbox", filepath.Dir(filepath.Join("inbox", safe)))
		require.LessOrEqual(t, len(safe), 240)
		require.NotContains(t, safe, "\x00")
	})
}
