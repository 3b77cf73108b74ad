package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/wxflow/wxflow/ops/importer"
	"github.com/wxflow/wxflow/ops/manage"
	"github.com/wxflow/wxflow/workers/config"
)

var importSources = map[string]func() (importer.Found, error){"pi-wx": importer.PiWX, "openclaw": importer.OpenClaw}

type importOptions struct{ dryRun, asJSON bool }

func importCommand(a *app) *cobra.Command {
	var options importOptions
	cmd := &cobra.Command{
		Use:   "import pi-wx|openclaw [--dry-run]",
		Short: "Take over another program's logins and projects, with no new scan",
		Long: `Stop the other program first: two programs on one login take each other's messages.
Its files are only read. Nothing that wxflow already has is replaced, so an import is safe to repeat.`,
		Example:   "  wxflow import pi-wx --dry-run\n  wxflow import pi-wx\n  wxflow import openclaw",
		ValidArgs: []string{"pi-wx", "openclaw"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE:      func(cmd *cobra.Command, args []string) error { return a.runImport(cmd.Context(), args[0], options) },
	}
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "show the plan and change nothing")
	a.jsonFlag(cmd, &options.asJSON)
	return cmd
}

func (a *app) runImport(ctx context.Context, source string, options importOptions) error {
	found, err := importSources[source]()
	if err != nil {
		return err
	}
	folders, errFolders := a.folders()
	registry, errRegistry := a.registry()
	if err := cmp.Or(errFolders, errRegistry); err != nil {
		return err
	}
	steps, _ := found.Plan(folders, registry, time.Now().UTC())
	if options.dryRun || !slices.ContainsFunc(steps, func(s importer.Step) bool { return s.Imported }) {
		defer fmt.Fprintln(a.errOut, "Nothing was changed.")
		return a.printSteps(steps, "would import", options)
	}
	outcome, err := a.save(ctx, func(r *config.Registry) error {
		var edit manage.Edit
		steps, edit = found.Plan(folders, *r, time.Now().UTC()) // again, from what is on disk under the lock
		return edit(r)
	})
	if err != nil {
		return err
	}
	if err := a.printSteps(steps, "imported", options); err != nil {
		return err
	}
	if options.asJSON {
		a.warn(outcome.Warnings()...)
	} else {
		a.report("Imported from "+source, outcome)
	}
	fmt.Fprintf(a.errOut, "Keep %s stopped from now on: two programs on one login take each other's messages.\n", source)
	return nil
}

func (a *app) printSteps(steps []importer.Step, imported string, options importOptions) error {
	if options.asJSON {
		return a.printJSON(steps)
	}
	table := a.table()
	for _, step := range steps {
		fate := "skipped"
		if step.Imported {
			fate = imported
		}
		fmt.Fprintf(table, "%s\t%s %q\t%s\n", fate, step.Kind, step.Name, step.Detail)
	}
	return table.Flush()
}
