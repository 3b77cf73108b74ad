package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wxflow/wxflow/ops/manage"
	"github.com/wxflow/wxflow/workers/control"
)

func reloadCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "reload",
		Short: "Have the running worker apply what is on disk",
		Long: `Commands that change accounts and projects do this by themselves. Run it when one of them says
"saved, not applied". Projects that did not change keep running.`,
		Example: "  wxflow reload",
		RunE: func(cmd *cobra.Command, _ []string) error {
			outcome, err := a.reload(cmd.Context(), control.ReloadRequest{})
			if err != nil {
				return err
			}
			fmt.Fprintln(a.out, "The worker has applied what is on disk.")
			a.warn(outcome.Warnings()...)
			return nil
		},
	}
}

func (a *app) reload(ctx context.Context, request control.ReloadRequest) (manage.Outcome, error) {
	folders, err := a.folders()
	if err != nil {
		return manage.Outcome{}, err
	}
	return manage.Reload(ctx, folders, request)
}
