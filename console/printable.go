package console

import (
	"fmt"
	"html/template"
	"reflect"
	"text/template/parse"
)

// printable returns a value as a page may show it: a pointer is followed, and nil is nothing. It refuses what Go would
// print in its own notation, such as a struct or a slice.
func printable(value any) (any, error) {
	for v := reflect.ValueOf(value); ; v = v.Elem() {
		if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
			return "", nil
		}
		if text, tellsItself := v.Interface().(fmt.Stringer); tellsItself {
			return text.String(), nil
		}
		switch {
		case v.Kind() == reflect.String, v.Kind() == reflect.Bool, v.CanInt(), v.CanUint(), v.CanFloat():
			return v.Interface(), nil
		case v.Kind() != reflect.Pointer:
			return nil, fmt.Errorf("a page cannot show a %s: name one of its parts", v.Type())
		}
	}
}

func allPrintable(values []any) (_ []any, err error) {
	for n := 0; n < len(values) && err == nil; n++ {
		values[n], err = printable(values[n])
	}
	return values, err
}

// printing takes the place of the built-in functions, which show a pointer as its address.
var printing = template.FuncMap{
	"printable": printable,
	"print": func(values ...any) (string, error) {
		values, err := allPrintable(values)
		return fmt.Sprint(values...), err
	},
	"printf": func(format string, values ...any) (string, error) {
		values, err := allPrintable(values)
		return fmt.Sprintf(format, values...), err
	},
}

// parseGuarded parses templates so that all which they write passes through [printable].
func parseGuarded(functions template.FuncMap, read func(*template.Template) (*template.Template, error),
) (*template.Template, error) {
	parsed, err := read(template.New("").Funcs(functions).Funcs(printing))
	if err != nil {
		return nil, err
	}
	for _, each := range parsed.Templates() {
		if each.Tree != nil {
			guard(each.Tree.Root)
		}
	}
	return parsed, nil
}

func guard(lists ...*parse.ListNode) {
	for _, list := range lists {
		if list == nil {
			continue
		}
		for _, node := range list.Nodes {
			switch n := node.(type) {
			case *parse.IfNode:
				guard(n.List, n.ElseList)
			case *parse.RangeNode:
				guard(n.List, n.ElseList)
			case *parse.WithNode:
				guard(n.List, n.ElseList)
			case *parse.ActionNode:
				if len(n.Pipe.Decl) == 0 {
					last := n.Pipe.Cmds[0].Copy().(*parse.CommandNode)
					last.Args = []parse.Node{parse.NewIdentifier("printable").SetPos(n.Pos)}
					n.Pipe.Cmds = append(n.Pipe.Cmds, last)
				}
			}
		}
	}
}
