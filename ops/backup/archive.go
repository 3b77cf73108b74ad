package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wxflow/wxflow/workers/config"
)

// A backup is a gzipped tar file: the manifest, and then files under config/ and data/.
const (
	formatVersion = 1
	manifestName  = "wxflow-backup.json"
)

// Manifest describes a backup.
type Manifest struct {
	Version int `json:"version"`
	// Program is the version of the wxflow that wrote it.
	Program   string    `json:"program"`
	CreatedAt time.Time `json:"createdAt"`
}

// private keeps of a mode only whether the owner may run the file.
func private(mode fs.FileMode) fs.FileMode { return 0o600 | mode&0o100 }

// writeArchive leaves out a file that does not exist.
func writeArchive(ctx context.Context, to io.Writer, manifest Manifest, files map[string]string) error {
	zipped := gzip.NewWriter(to)
	archive := tar.NewWriter(zipped)
	add := func(name string, size int64, mode fs.FileMode, content io.Reader) error {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: int64(private(mode)), ModTime: manifest.CreatedAt}); err != nil {
			return err
		}
		_, err := io.CopyN(archive, content, size)
		return errors.Join(err, ctx.Err())
	}
	description, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	if err := add(manifestName, int64(len(description)), 0, bytes.NewReader(description)); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := os.Open(files[name])
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		info, err := file.Stat()
		if err == nil {
			err = add(name, info.Size(), info.Mode(), file)
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// readArchive unpacks a backup into a folder, and succeeds only if its checksum holds.
func readArchive(from io.Reader, into string) (manifest Manifest, err error) {
	foreign := errors.New("it is not a wxflow backup; name a file that `wxflow backup` wrote")
	zipped, err := gzip.NewReader(from)
	if err != nil {
		return manifest, foreign
	}
	archive := tar.NewReader(zipped)
	if header, err := archive.Next(); err != nil || header.Name != manifestName || json.NewDecoder(io.LimitReader(archive, 1<<16)).Decode(&manifest) != nil {
		return manifest, foreign
	}
	if manifest.Version > formatVersion {
		return manifest, fmt.Errorf("it has format version %d, and this wxflow reads up to %d; upgrade wxflow", manifest.Version, formatVersion)
	}
	header, err := archive.Next()
	for err == nil {
		if err = extract(header, archive, into); err == nil {
			header, err = archive.Next()
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, zipped) // the checksum comes last
	}
	if _, ours := errors.AsType[*fs.PathError](err); ours {
		return manifest, fmt.Errorf("it cannot be unpacked (%w); check permissions and free space", err)
	} else if err != nil {
		return manifest, fmt.Errorf("it is damaged (%w); use another copy", err)
	}
	return manifest, nil
}

func extract(header *tar.Header, content io.Reader, into string) error {
	inside := strings.HasPrefix(header.Name, "config/") || strings.HasPrefix(header.Name, "data/")
	if header.Typeflag != tar.TypeReg || !fs.ValidPath(header.Name) || !inside {
		return fmt.Errorf("%q does not belong in it", header.Name)
	}
	path := filepath.Join(into, header.Name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, private(fs.FileMode(header.Mode)))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close(), config.Sync(filepath.Dir(path)))
}
