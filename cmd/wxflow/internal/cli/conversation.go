package cli

import "github.com/spf13/cobra"

// conversationCommands are the commands that run the worker or act through it.
func conversationCommands(*app) []*cobra.Command { return nil }
