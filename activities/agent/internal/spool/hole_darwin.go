package spool

import (
	"os"

	"golang.org/x/sys/unix"
)

// punchHole has not run on a real Mac. Fstore_t starts with the layout of fpunchhole_t:
// two 32-bit fields, an offset and a length.
func punchHole(file *os.File, length int64) error {
	return unix.FcntlFstore(file.Fd(), unix.F_PUNCHHOLE, &unix.Fstore_t{Length: length})
}
