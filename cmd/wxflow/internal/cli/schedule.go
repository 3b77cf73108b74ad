package cli

import "github.com/spf13/cobra"

func scheduleCommands(*app) []*cobra.Command { return nil }
