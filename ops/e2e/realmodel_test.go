//go:build realmodel

package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// modelKeys are the variables from which Pi takes a provider's key. With one set, Pi picks that provider's usual model.
var modelKeys = []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "DEEPSEEK_API_KEY", "OPENROUTER_API_KEY"}

func TestRealModelSendsAFile(t *testing.T) {
	key := slices.IndexFunc(modelKeys, func(name string) bool { return os.Getenv(name) != "" })
	if key < 0 {
		t.Fatalf("there is no API key for a real model; set one of %s", strings.Join(modelKeys, ", "))
	}
	s := newTalk(t, "alice")
	for _, scripted := range []string{"models.json", "settings.json"} {
		require.NoError(t, os.Remove(filepath.Join(s.PiDir(), scripted)))
	}
	for _, name := range []string{modelKeys[key], "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"} {
		if value := os.Getenv(name); value != "" {
			s.Env = append(s.Env, name+"="+value)
		}
	}
	content := rand.Text()
	s.write("report.txt", content)
	s.Start()
	alice := s.WeChat.Phone("alice")
	s.quiet(alice)

	result := s.prompt("Send the file report.txt to me on WeChat, as a file.")
	require.Equal(t, "success", result.Status)
	var files []string
	for _, bubble := range alice.Bubbles() {
		if bubble.Kind == "file" {
			files = append(files, bubble.Name+": "+string(bubble.Data))
		}
	}
	assert.Equal(t, []string{"report.txt: " + content}, files, "the model said: %s", result.Text)
	assert.Empty(t, s.Model.Requests(), "the scripted model must have no part in this")
}
