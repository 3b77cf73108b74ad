package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	assignment  = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_][A-Za-z0-9_]*)\s*=(.*)$`)
	quotedValue = regexp.MustCompile(`^(?:'([^']*)'|"((?:[^"\\]|\\.)*)")(?:\s*#.*)?$`)
	endComment  = regexp.MustCompile(`\s#.*$`)
	unescape    = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`)
)

// ApplyEnvFile adds the env file's variables to this process. One that is already set stays as it is.
func ApplyEnvFile(folders Folders) error {
	variables, err := ReadEnvFile(folders)
	if err != nil {
		return err
	}
	for name, value := range variables {
		if _, set := os.LookupEnv(name); !set {
			if err := os.Setenv(name, value); err != nil {
				return fmt.Errorf("set %s from %s: %w", name, folders.EnvFile(), err)
			}
		}
	}
	return nil
}

// ReadEnvFile returns the env file's variables, or none if there is no such file.
func ReadEnvFile(folders Folders) (map[string]string, error) {
	text, err := ReadText(folders.EnvFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return parseEnv(folders.EnvFile(), text)
}

// parseEnv is ours because the dotenv libraries expand a $ in an API key, and quote the file in their errors.
func parseEnv(path, text string) (map[string]string, error) {
	variables := map[string]string{}
	for i, line := range strings.Split(plainSpaces(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, err := parseAssignment(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		variables[name] = value
	}
	return variables, nil
}

func parseAssignment(line string) (name, value string, err error) {
	parts := assignment.FindStringSubmatch(line)
	if parts == nil {
		return "", "", errors.New("this line sets no variable; write NAME=value, or start it with #")
	}
	name, value = parts[1], strings.TrimSpace(parts[2])
	if slices.Contains(FolderVariables, name) {
		return "", "", fmt.Errorf("%s chooses the folders before this file is read; set it in your shell instead", name)
	}
	switch first, _ := utf8.DecodeRuneInString(value); first {
	case '“', '”', '‘', '’':
		return "", "", fmt.Errorf("the value of %s is in curly quotes; use straight ones, or none", name)
	case '"', '\'':
		quoted := quotedValue.FindStringSubmatch(value)
		if quoted == nil {
			return "", "", fmt.Errorf("the value of %s does not end at its closing quote; put all of it in one pair of quotes, on one line", name)
		}
		value = quoted[1] + unescape.Replace(quoted[2])
	default:
		value = strings.TrimSpace(endComment.ReplaceAllString(parts[2], ""))
	}
	if strings.ContainsRune(value, utf8.RuneError) {
		return "", "", fmt.Errorf("the value of %s is not UTF-8; save the file as UTF-8", name)
	}
	return name, value, nil
}
