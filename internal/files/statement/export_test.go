package statement

// ReadAll returns a file's statements, each with the lines of all its pages.
func ReadAll(part Part) (all []Statement, err error) {
	err = Pages(part, func(page Page) error {
		if page.Before == 0 {
			all = append(all, page.Statement)
		} else {
			all[len(all)-1].Lines = append(all[len(all)-1].Lines, page.Lines...)
		}
		return nil
	})
	return all, err
}
