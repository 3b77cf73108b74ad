package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wxflow/wxflow/activities/ledger"
	"github.com/wxflow/wxflow/ops/background"
	"github.com/wxflow/wxflow/ops/manage"
	"github.com/wxflow/wxflow/workers/control"
)

func chatModeCommands(a *app) []*cobra.Command {
	var listen string
	start := &cobra.Command{
		Use:     "start [--listen HOST:PORT]",
		Short:   "Turn chat mode on",
		Long:    "In chat mode, mail wakes Claude Code, and this machine listens at the address that it was last given, if any.\nThe mode is stored. It starts a worker if none is running.",
		Example: "  wxflow peer start\n  wxflow peer start --listen 10.0.0.1:9527",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.startChatMode(cmd.Context(), control.ChatModeRequest{On: true, Listen: listen})
		},
	}
	start.Flags().StringVar(&listen, "listen", "", "accept peers at `HOST:PORT`, and only there; the port is 9527 unless given")
	return []*cobra.Command{
		start,
		{
			Use:     "stop",
			Short:   "Turn chat mode off",
			Long:    "This machine stops listening, and the hooks go quiet. It still dials the peers whose codes were entered here.",
			Example: "  wxflow peer stop",
			RunE:    func(cmd *cobra.Command, _ []string) error { return a.stopChatMode(cmd.Context()) },
		},
		{
			Use:     "restart",
			Short:   "Turn chat mode on, and open the port afresh",
			Example: "  wxflow peer restart",
			RunE: func(cmd *cobra.Command, _ []string) error {
				return a.startChatMode(cmd.Context(), control.ChatModeRequest{On: true, Afresh: true})
			},
		},
		peerStatusCommand(a), peerListCommand(a),
	}
}

func (a *app) ensureWorker(ctx context.Context) error {
	folders, err := a.folders()
	if err != nil {
		return err
	}
	did, err := background.EnsureWorker(ctx, folders)
	if did != "" {
		fmt.Fprintln(a.errOut, did)
	}
	return err
}

func (a *app) startChatMode(ctx context.Context, request control.ChatModeRequest) error {
	if err := a.ensureWorker(ctx); err != nil {
		return err
	}
	status, err := callWorker(ctx, a, control.SetChatMode, request)
	switch {
	case err != nil:
		return err
	case status.ListenProblem != "":
		return fmt.Errorf("chat mode is on, and the worker keeps trying to listen, but cannot yet: %s", status.ListenProblem)
	case status.Listening != "":
		fmt.Fprintf(a.out, "Chat mode is on. Listening at %s.\n", status.Listening)
	default:
		fmt.Fprintln(a.out, "Chat mode is on. This machine only dials; to be dialled, add --listen HOST:PORT.")
	}
	return nil
}

func (a *app) stopChatMode(ctx context.Context) error {
	_, err := callWorker(ctx, a, control.SetChatMode, control.ChatModeRequest{})
	if errors.Is(err, control.ErrNoWorker) {
		err = a.writeLedger(func(tx *ledger.Tx) { tx.SetChatMode(ledger.ChatMode{Listen: tx.ChatMode().Listen}) })
	}
	if err == nil {
		fmt.Fprintln(a.out, "Chat mode is off.")
	}
	return err
}

// peersStatus falls back on the ledger, and then also gives the reason.
func (a *app) peersStatus(ctx context.Context) (status control.PeersStatus, unanswered, err error) {
	overview, err := a.observe(ctx)
	if err != nil {
		return status, nil, err
	}
	if overview.Status.Peers != nil {
		return *overview.Status.Peers, nil, nil
	}
	status, err = a.peersOnDisk(overview)
	return status, overview.Unanswered, err
}

func (a *app) peersOnDisk(overview manage.Overview) (status control.PeersStatus, err error) {
	names := map[string]string{}
	for _, project := range overview.Registry.Projects {
		names[project.ID] = project.Name
	}
	status.Peers = []control.PeerStatus{}
	err = a.readLedger(func(tx *ledger.Tx) { status = control.StoredPeers(tx, func(id string) string { return names[id] }) })
	// Settings that cannot be read are for doctor to report.
	if settings, err := a.settings(); err == nil && settings.Peer.BotID != "" && overview.Unanswered != nil {
		status.Robot = &control.RobotStatus{State: control.Unknown}
	}
	return status, err
}

func peerStatusCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status [--json]",
		Short:   "Show chat mode, the links and the waiting mail",
		Long:    "It exits 1 when no worker answers.",
		Example: "  wxflow peer status",
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, unanswered, err := a.peersStatus(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return cmp.Or(a.printJSON(status), unanswered)
			}
			table := a.table()
			printPeersStatus(table, &status)
			return cmp.Or(table.Flush(), unanswered)
		},
	}
	a.jsonFlag(cmd, &asJSON)
	return cmd
}

func peerListCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list [--json]",
		Short:   "List the peers and the open invites",
		Example: "  wxflow peer list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, _, err := a.peersStatus(cmd.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(status.Peers)
			case len(status.Peers) == 0:
				fmt.Fprintln(a.out, "There is no peer yet. `wxflow peer --help` shows how to pair.")
				return nil
			}
			table := a.table()
			fmt.Fprintln(table, "NAME\tSTATE\tADDRESS\tPROJECT\tFILES")
			for _, p := range status.Peers {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", p.Name, p.State, cell(p.Address), cell(p.Project), cell(strings.TrimSpace(p.IncomingFile+" "+p.OutgoingFile)))
			}
			return table.Flush()
		},
	}
	a.jsonFlag(cmd, &asJSON)
	return cmd
}
