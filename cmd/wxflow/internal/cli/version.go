package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func versionCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:         "version",
		Short:       "Print wxflow's version",
		Example:     "  wxflow version",
		Annotations: map[string]string{noEnvFile: "yes"},
		RunE: func(*cobra.Command, []string) error {
			if asJSON {
				return a.printJSON(map[string]string{"version": a.build.Version})
			}
			_, err := fmt.Fprintln(a.out, "wxflow", a.build.Version)
			return err
		},
	}
	a.jsonFlag(cmd, &asJSON)
	return cmd
}
