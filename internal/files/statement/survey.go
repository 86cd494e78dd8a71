package statement

import "context"

// Survey reads a file once. It hands over each line, and each statement after its last line, and stops at the first
// error, as [Lines] does.
func Survey(ctx context.Context, part Part, use func(Line) error, ended func(Statement) error) error {
	var refused error
	part.Content = cancelableFile{part.Content, ctx.Err}
	err := part.read(func(line Line) bool {
		refused = use(line)
		return refused == nil
	}, func(statement Statement) error {
		if statement.Imbalance != nil {
			return statement.Imbalance
		}
		if refused = ended(statement); refused != nil {
			return errUnwanted
		}
		return nil
	})
	if refused != nil {
		return refused
	}
	return err
}
