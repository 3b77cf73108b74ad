package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wxflow/wxflow/ops/manage"
)

// explainMistakes gives every command's flag and argument mistakes the form "cause; what to do".
// A command that names no Args takes none, and one that only groups others prints its help.
func explainMistakes(cmd *cobra.Command) {
	cmd.SetFlagErrorFunc(usageError)
	cmd.DisableFlagsInUseLine = true
	if !cmd.Runnable() {
		cmd.Annotations = map[string]string{noEnvFile: "yes"}
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	checkArgs := cmd.Args
	if checkArgs == nil {
		checkArgs = noArgs
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		return usageError(cmd, cmp.Or(checkArgs(cmd, args), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()))
	}
	for _, sub := range cmd.Commands() {
		explainMistakes(sub)
	}
}

func usageError(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	if cmd.HasSubCommands() {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	}
	return fmt.Errorf("%w; use `%s`, or see --help", err, cmd.UseLine())
}

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if !cmd.HasSubCommands() {
		return fmt.Errorf("unexpected argument %q", args[0])
	}
	if len(args) > 1 && cmd.HasParent() {
		if sub, _, _ := cmd.Find(args[1:2]); sub != cmd {
			return fmt.Errorf("the command goes before the name, as in `%s %s`", sub.CommandPath(), manage.Word(args[0]))
		}
	}
	for _, sub := range cmd.Commands() { // a known synonym beats a near spelling
		if slices.Contains(sub.SuggestFor, args[0]) {
			return fmt.Errorf("unknown command %q (did you mean %q?)", args[0], sub.Name())
		}
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q (did you mean %q?)", args[0], near[0])
	}
	return fmt.Errorf("unknown command %q", args[0])
}

// endsInText takes so many arguments, of which the last is a text that people forget to quote.
func endsInText(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > count {
			return errors.New("the text is more than one argument, so put it in quotes")
		}
		return cobra.ExactArgs(count)(cmd, args)
	}
}

// printHelp shows Short before Long, so that Long only has to add to it.
func printHelp(cmd *cobra.Command, _ []string) {
	fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s", strings.TrimSpace(cmd.Short+".\n\n"+cmd.Long), cmd.UsageString())
}
