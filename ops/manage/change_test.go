package manage_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/ops/manage"
	"github.com/wxflow/wxflow/workers/config"
	"github.com/wxflow/wxflow/workers/control"
)

const victimHome = "MANAGE_TEST_VICTIM_HOME"

func TestMain(m *testing.M) {
	if home := os.Getenv(victimHome); home != "" {
		renewForEver(config.FoldersIn(home))
	}
	m.Run()
}

func login(folders config.Folders, botID string) manage.Edit {
	return manage.Register(folders, config.Account{Name: "ann", BotID: botID, UserID: "ann"}, config.Credentials{Token: "token of " + botID})
}

// renewForEver repeats the change with the most steps: new credentials, the registry, a removal, the registry again.
func renewForEver(folders config.Folders) {
	for i := 0; ; i++ {
		if _, err := manage.Change(context.Background(), folders, login(folders, fmt.Sprint(os.Getpid(), "-", i))); err != nil {
			panic(err)
		}
		fmt.Println("changed")
	}
}

func TestKillAtAnyMomentLeavesFilesThatOpen(t *testing.T) {
	home := t.TempDir()
	folders := config.FoldersIn(home)
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		victim := exec.Command(os.Args[0])
		victim.Env, victim.Stderr = append(os.Environ(), victimHome+"="+home), os.Stderr
		stdout, err := victim.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, victim.Start())
		changes := bufio.NewScanner(stdout)
		require.True(t, changes.Scan(), "the files of the last victim must take a change")
		began := time.Now()
		changes.Scan()
		time.Sleep(time.Duration(random.Float64() * float64(time.Since(began)))) // picks a moment within one change
		require.NoError(t, victim.Process.Kill())
		require.ErrorContains(t, victim.Wait(), "killed")

		registry, err := config.LoadRegistry(folders)
		require.NoError(t, err)
		require.Len(t, registry.Accounts, 1)
		credentials, err := config.LoadCredentials(folders, registry.Accounts[0].BotID)
		require.NoError(t, err)
		require.Equal(t, "token of "+registry.Accounts[0].BotID, credentials.Token)
	}
}

// loggedOut logs an account in and out, beside a worker that answers the logout's reload with the given function.
func loggedOut(t *testing.T, folders config.Folders, reload func() control.Reloaded) manage.Outcome {
	_, err := manage.Change(t.Context(), folders, login(folders, "bot"))
	require.NoError(t, err)
	release, err := control.Claim(t.Context(), folders)
	require.NoError(t, err)
	defer release()
	server, err := control.Listen(folders)
	require.NoError(t, err)
	defer server.Close()
	control.Reload.Handle(server, func(context.Context, control.ReloadRequest) (control.Reloaded, error) { return reload(), nil })
	server.Serve()
	outcome, err := manage.Change(t.Context(), folders, manage.Logout("ann"))
	require.NoError(t, err)
	return outcome
}

func TestLogoutKeepsCredentialsThatAreStillPolled(t *testing.T) {
	folders := config.FoldersIn(t.TempDir())
	outcome := loggedOut(t, folders, func() control.Reloaded { return control.Reloaded{Receiving: []string{"bot"}} })
	assert.FileExists(t, folders.CredentialsFile("bot"))
	require.Len(t, outcome.Warnings(), 1)
	assert.Contains(t, outcome.Warnings()[0], folders.CredentialsFile("bot"))
}

func TestLogoutKeepsCredentialsThatWereRegisteredAgainMeanwhile(t *testing.T) {
	folders := config.FoldersIn(t.TempDir())
	outcome := loggedOut(t, folders, func() control.Reloaded {
		assert.NoError(t, config.Locked(t.Context(), folders, func() error {
			registry, err := config.LoadRegistry(folders)
			return errors.Join(err, login(folders, "bot")(&registry), config.SaveRegistry(folders, registry))
		}))
		return control.Reloaded{}
	})
	assert.FileExists(t, folders.CredentialsFile("bot"))
	assert.Empty(t, outcome.Warnings())
}

func TestALoginWhoseCredentialsCannotBeSavedIsNotRegistered(t *testing.T) {
	folders := config.FoldersIn(t.TempDir())
	require.NoError(t, folders.Create())
	require.NoError(t, os.WriteFile(folders.CredentialsFolder(), nil, 0o600))
	_, err := manage.Change(t.Context(), folders, login(folders, "bot"))
	require.ErrorContains(t, err, folders.CredentialsFolder())
	assert.NoFileExists(t, folders.RegistryFile())
}

func TestAProjectThatIsCreatedAgainGetsANewID(t *testing.T) {
	first, err := manage.NewProject("web", "/web")
	require.NoError(t, err)
	second, err := manage.NewProject("web", "/web")
	require.NoError(t, err)
	assert.NotEqual(t, first.ID, second.ID)
}

func TestWordSurvivesAShell(t *testing.T) {
	for _, name := range []string{"web", "小 王", "it's", "$HOME", "a;b", "*", "~"} {
		output, err := exec.Command("sh", "-c", "printf %s "+manage.Word(name)).Output()
		require.NoError(t, err)
		assert.Equal(t, name, string(output))
	}
}
