package signing

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
)

const noArgs = "[]"

// canonicalArgs renders arguments so that the sender and a later version of the receiver agree: as JSON
// with sorted keys, without empty struct fields and trailing empty arguments. It follows the Go types,
// since in JSON alone a pointer to false or a set's member would look empty too, and could be altered.
func canonicalArgs(args []any) (string, error) {
	trees := make([]any, len(args))
	used := 0
	for i, arg := range args {
		if arg == nil {
			continue
		}
		value, err := asReceived(arg)
		if err != nil {
			return "", err
		}
		if tree, empty := prune(value); !empty {
			trees[i], used = tree, i+1
		}
	}
	text, err := json.Marshal(trees[:used])
	return string(text), err
}

// asReceived drops what JSON does not carry, such as unexported fields and invalid UTF-8.
func asReceived(arg any) (reflect.Value, error) {
	data, err := json.Marshal(arg)
	if err != nil {
		return reflect.Value{}, err
	}
	argType := reflect.TypeOf(arg)
	if argType.Kind() == reflect.Pointer {
		argType = argType.Elem()
	}
	received := reflect.New(argType)
	return received.Elem(), json.Unmarshal(data, received.Interface())
}

func prune(v reflect.Value) (tree any, empty bool) {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		if v.IsNil() {
			return nil, true
		}
		tree, _ = prune(v.Elem())
		return tree, false
	}
	if encodesItself(v.Type()) {
		leaf := reflect.New(v.Type())
		leaf.Elem().Set(v)
		return leaf.Interface(), v.IsZero()
	}
	switch v.Kind() {
	case reflect.Struct:
		fields := map[string]any{}
		addFields(fields, v)
		return fields, len(fields) == 0
	case reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, value := range v.Seq2() {
			entries[keyText(key)], _ = prune(value)
		}
		return entries, len(entries) == 0
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i], _ = prune(v.Index(i))
		}
		return items, len(items) == 0 || v.IsZero()
	default:
		return v.Interface(), v.IsZero()
	}
}

func encodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// addFields names fields as JSON does, so that renaming one under the same tag changes no signature.
func addFields(fields map[string]any, v reflect.Value) {
	for field, value := range v.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if inner := reflect.Indirect(value); field.Anonymous && name == "" && inner.Kind() == reflect.Struct {
			addFields(fields, inner)
		} else if field.IsExported() {
			if tree, empty := prune(value); !empty {
				fields[cmp.Or(name, field.Name)] = tree
			}
		}
	}
}

func keyText(key reflect.Value) string {
	if key.Kind() == reflect.String {
		return key.String()
	}
	// The key has been through JSON already, so it can be encoded.
	text, _ := json.Marshal(key.Interface())
	return string(text)
}
