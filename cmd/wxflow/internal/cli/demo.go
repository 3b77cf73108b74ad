package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/wxflow/wxflow/ops/demo"
)

func demoCommand(a *app) *cobra.Command {
	var language string
	cmd := &cobra.Command{
		Use:   "demo [--language zh|en]",
		Short: "Try the whole product, with this terminal as the phone",
		Long: `Real Pi and real Temporal run in a throwaway home. WeChat and the model are simulated, so it needs no account and no API key.
It plays a turn, an abort and a crash, and then lets you type.`,
		Example: "  wxflow demo\n  wxflow demo --language zh",
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := a.demoOptions(language)
			if err != nil {
				return err
			}
			return demo.Chat(cmd.Context(), options)
		},
	}
	cmd.PersistentFlags().StringVar(&language, "language", "en", "the `LANGUAGE` of the chat: zh or en")
	cmd.AddCommand(append(autoreplyDemos(a, &language), peerDemos(a, &language)...)...)
	return cmd
}

func (a *app) demoOptions(language string) (demo.Options, error) {
	settings, err := a.settings()
	if err != nil {
		return demo.Options{}, err
	}
	binary, err := os.Executable()
	return demo.Options{Binary: binary, Pi: settings.Pi, Language: language, In: a.in, Out: a.out}, err
}
