package activities

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

// ignoreOwnFolder adds our folder to the project's .gitignore, once, in that file's own line ends.
// A link cannot lead it to a file outside the project.
func ignoreOwnFolder(cwd string) error {
	root, err := os.OpenRoot(cwd)
	if err != nil {
		return err
	}
	defer root.Close()
	rules, err := root.ReadFile(".gitignore")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	addition := missingRule(string(rules))
	if addition == "" {
		return nil
	}
	file, err := root.OpenFile(".gitignore", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(addition)
	return errors.Join(err, file.Close())
}

// missingRule reads lines as Git does, to which a leading space or a trailing tab is part of the name.
func missingRule(rules string) string {
	for line := range strings.Lines(strings.TrimPrefix(rules, "\ufeff")) {
		pattern := strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), " ")
		if strings.TrimSuffix(strings.TrimPrefix(pattern, "/"), "/") == ownFolder {
			return ""
		}
	}
	end := "\n"
	if strings.Contains(rules, "\r\n") {
		end = "\r\n"
	}
	if rules != "" && !strings.HasSuffix(rules, "\n") {
		return end + ownFolder + "/" + end
	}
	return ownFolder + "/" + end
}
