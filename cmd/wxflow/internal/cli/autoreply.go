package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/wxflow/wxflow/workers/control"
)

func autoreplyCommands(*app) []*cobra.Command { return nil }

func autoreplyDemos(*app, *string) []*cobra.Command { return nil }

func printAutoreplyStatus(io.Writer, *control.AutoreplyStatus) {}
