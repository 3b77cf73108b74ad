// Command sqlcipher is real SQLCipher 4 for the reader's tests. It needs cgo, hence a module of its own.
//
//	sqlcipher FILE KEY
//
// It opens FILE in WAL mode and runs each line of standard input. When a statement is done it
// prints one line: the first value of the result, if there is one.
package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"log"
	"net/url"
	"os"

	_ "github.com/mutecomm/go-sqlcipher/v4"
)

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(path, key string) error {
	options := url.Values{"_pragma_key": {key}, "_journal_mode": {"WAL"}}
	db, err := sql.Open("sqlite3", path+"?"+options.Encode())
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		value, err := firstValue(db, lines.Text())
		if err != nil {
			return err
		}
		fmt.Println(value)
	}
	return lines.Err()
}

func firstValue(db *sql.DB, statement string) (string, error) {
	rows, err := db.Query(statement)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	if !rows.Next() {
		return "", rows.Err()
	}
	columns, err := rows.Columns()
	if err != nil {
		return "", err
	}
	values := make([]any, len(columns))
	for i := range columns {
		values[i] = &columns[i]
	}
	err = rows.Scan(values...)
	return columns[0], err
}
