// Package recorder makes the histories that replaytests replays. Its tests, behind the build tag "record", play named
// scenarios on the real program and server. What is here is the form in which they store a history.
package recorder

import (
	"bytes"
	"compress/gzip"
	"os"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
)

// KeySeed gives the signing key of every recording. Changing it would void them all.
const KeySeed = "wxflow replay histories"

// Suffix ends the name of a history. Unpacked, it is the JSON that the Temporal CLI and UI read.
const Suffix = ".json.gz"

// Load reads a stored history.
func Load(path string) (*history.History, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return client.HistoryFromJSON(unpacked, client.HistoryJSONOptions{})
}
