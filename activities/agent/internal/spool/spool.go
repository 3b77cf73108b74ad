// Package spool is the host's end of a detached process's standard streams:
// a FIFO that it reads, and a file that it appends lines to.
package spool

import (
	"bytes"
	"errors"
	"io"
	"os"
)

const (
	chunkSize = 32 << 10
	blockSize = 4096
	// headSize is how much of a line's start the skip function may need.
	headSize = 64
)

// ErrTorn means that a line was only partly written, which spoils the next one too.
var ErrTorn = errors.New("a full disk cut a line of the spool short")

// Spool reads whole lines from a growing file, and can add lines of its own.
type Spool struct {
	file     *os.File
	skip     func(head []byte) bool
	offset   int64 // the end of the last whole line
	read     int64
	partial  []byte
	skipping bool
	chunk    []byte
}

// Open starts reading at offset. Lines that skip picks are passed over without being held in memory.
func Open(path string, offset int64, skip func(head []byte) bool) (*Spool, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	return &Spool{file: file, skip: skip, offset: offset, read: offset, chunk: make([]byte, chunkSize)}, nil
}

// Drain gives each new whole line to use, which must not keep it.
func (s *Spool) Drain(use func(line []byte)) error {
	for {
		n, err := s.file.ReadAt(s.chunk, s.read)
		for piece := range bytes.Lines(s.chunk[:n]) {
			s.take(piece, use)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (s *Spool) take(piece []byte, use func(line []byte)) {
	s.read += int64(len(piece))
	whole := piece[len(piece)-1] == '\n'
	if !s.skipping {
		if s.partial != nil || !whole {
			s.partial = append(s.partial, piece...)
			piece = s.partial
		}
		s.skipping = (whole || len(piece) >= headSize) && s.skip(piece)
	}
	if whole {
		if !s.skipping {
			use(piece)
		}
		s.offset, s.partial, s.skipping = s.read, nil, false
	}
}

// Offset is where a later Open can resume.
func (s *Spool) Offset() int64 { return s.offset }

// Unfinished returns where a last JSON line with no end stops, or 0 if there is none.
// Other text may come from a child that shares the stream, and need not end.
func (s *Spool) Unfinished() int64 {
	if !bytes.HasPrefix(s.partial, []byte("{")) {
		return 0
	}
	return s.read
}

// Append adds a line in one write, so that it lands between the other writer's lines.
func (s *Spool) Append(line []byte) error {
	n, err := s.file.Write(bytes.Join([][]byte{nil, line, nil}, []byte("\n")))
	if err != nil && n > 1 {
		return ErrTorn
	}
	return err
}

// Trim gives the disk space before Offset back. Offsets stay valid.
func (s *Spool) Trim() error {
	length := s.offset / blockSize * blockSize
	if length == 0 {
		return nil
	}
	return punchHole(s.file, length)
}

// Close closes the file.
func (s *Spool) Close() error { return s.file.Close() }
