// Package wire holds the JSON bodies of the iLink bot protocol.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// ID is an identifier that arrives as a string or as a bare number too long for a float64.
// Zero, and any other kind of value, reads as absent.
type ID string

// UnmarshalJSON never fails, so that an odd id costs no other field.
func (id *ID) UnmarshalJSON(data []byte) error {
	*id = ""
	if text := scalar(data); text != "0" {
		*id = ID(text)
	}
	return nil
}

// Int is a size, time or type that arrives as a number or a decimal string. Anything else reads as zero.
type Int int64

// UnmarshalJSON never fails, so that an odd number costs no other field.
func (n *Int) UnmarshalJSON(data []byte) error {
	*n = 0
	if value, err := strconv.ParseInt(scalar(data), 10, 64); err == nil {
		*n = Int(value)
	}
	return nil
}

// Code is an error code. Unlike an Int it must be readable, because zero means success.
type Code int

// UnmarshalJSON takes a whole number, a string that holds one, or null.
func (c *Code) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	value, err := strconv.Atoi(scalar(data))
	if err != nil {
		return errors.New("the error code is not a number")
	}
	*c = Code(value)
	return nil
}

func scalar(data []byte) string {
	var text string
	if json.Unmarshal(data, &text) == nil {
		return strings.TrimSpace(text)
	}
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		return number.String()
	}
	return ""
}

// Decode reads a JSON object. A field of an unexpected type stays empty and the others are still
// read, since the service changes without notice. Its error never quotes the data.
func Decode[T any](data []byte) (T, error) {
	var value T
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return value, errNotObject
	}
	err := json.Unmarshal(data, &value)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return value, errNotObject
	}
	return value, nil
}

var errNotObject = errors.New("the answer is empty, cut off or not the expected JSON")
