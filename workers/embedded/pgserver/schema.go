//go:build postgres

package main

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	serversql "go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/resolver"

	"github.com/wxflow/wxflow/workers/embedded/internal/upgrade"
)

// prepare creates the database if it is missing and applies the steps that it lacks,
// recording them where temporal-sql-tool does.
func prepare(store config.SQL, schemaDir string) error {
	if err := createDatabase(store); err != nil {
		return fmt.Errorf("cannot create database %s at %s: %w; start PostgreSQL, and check --postgres, --user and PGPASSWORD",
			store.DatabaseName, store.ConnectAddr, err)
	}
	if err := applySteps(store, schemaDir); err != nil {
		return fmt.Errorf("cannot set up database %s: %w; drop it, or choose another with --database", store.DatabaseName, err)
	}
	return nil
}

func connect(store config.SQL) (sqlplugin.AdminDB, error) {
	return serversql.NewSQLAdminDB(sqlplugin.DbKindUnknown, &store, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
}

func createDatabase(store config.SQL) error {
	name := store.DatabaseName
	store.DatabaseName = ""
	db, err := connect(store)
	if err != nil {
		return err
	}
	defer db.Close()
	// The plugin takes a database that exists for success.
	return db.CreateDatabase(name)
}

func applySteps(store config.SQL, schemaDir string) error {
	db, err := connect(store)
	if err != nil {
		return err
	}
	defer db.Close()

	tables, err := db.ListTables(store.DatabaseName)
	if err != nil {
		return err
	}
	if !slices.Contains(tables, "schema_version") {
		if err := db.CreateSchemaVersionTables(); err != nil {
			return err
		}
	}
	version, err := db.ReadSchemaVersion(store.DatabaseName)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	steps, err := upgrade.Steps(schemaDir, version)
	if err != nil {
		return err
	}
	for _, step := range steps {
		for _, statement := range step.Statements {
			if err := db.Exec(statement); err != nil {
				return fmt.Errorf("step %s: %w", step.Version, err)
			}
		}
		if err := db.UpdateSchemaVersion(store.DatabaseName, step.Version, step.MinCompatible); err != nil {
			return err
		}
	}
	return nil
}
