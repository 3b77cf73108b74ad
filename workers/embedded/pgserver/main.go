//go:build postgres

// Pgserver runs a plain Temporal server on PostgreSQL until it gets SIGTERM or SIGINT, for trying
// several installations against one cluster. It listens on loopback and asks clients for no key.
// It reads the password, if there is one, from PGPASSWORD.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/common/primitives"

	"github.com/wxflow/wxflow/workers/embedded/internal/node"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	postgres := flag.String("postgres", "127.0.0.1:5432", "host and port of PostgreSQL")
	user := flag.String("user", "postgres", "PostgreSQL user, who must be allowed to create databases")
	database := flag.String("database", "temporal", "database name; a second one gets the suffix _visibility")
	port := flag.Int("port", 7233, "port for Temporal clients; 0 picks a free one")
	namespace := flag.String("namespace", "default", "namespace to create")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()

	store := config.SQL{
		PluginName:      postgresql.PluginName,
		ConnectProtocol: "tcp",
		ConnectAddr:     *postgres,
		User:            *user,
		Password:        os.Getenv("PGPASSWORD"),
		DatabaseName:    *database,
		// Five services with two pools each stay under PostgreSQL's default of 100 connections.
		MaxConns:     6,
		MaxIdleConns: 6,
	}
	visibility := store
	visibility.DatabaseName += "_visibility"
	if err := prepare(store, "postgresql/v12/temporal"); err != nil {
		return err
	}
	if err := prepare(visibility, "postgresql/v12/visibility"); err != nil {
		return err
	}

	server, err := node.Start(node.Config{
		Port: *port, Store: store, Visibility: visibility,
		Namespace: *namespace, Retention: 24 * time.Hour,
		Log: zerolog.New(os.Stderr).Level(zerolog.InfoLevel).With().Timestamp().Logger(),
	})
	if err != nil {
		return err
	}
	defer server.Stop()
	fmt.Println("Temporal is listening on", server.Addresses[primitives.FrontendService])
	<-ctx.Done()
	return nil
}
