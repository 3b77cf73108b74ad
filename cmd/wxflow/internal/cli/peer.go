package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/wxflow/wxflow/workers/control"
)

func peerCommands(*app) []*cobra.Command { return nil }

func peerDemos(*app, *string) []*cobra.Command { return nil }

func printPeersStatus(io.Writer, *control.PeersStatus) {}
