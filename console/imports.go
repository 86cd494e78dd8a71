package console

func (c *Console) imports(v *visit) (page, error) {
	found, err := browse(v, c.Imports.List,
		choiceFilter("status", "Status", "unfinished", "completed", "superseded", "abandoned"), fromFilter, toFilter)
	return page{template: "imports", Title: "Imports", Data: found}, err
}

func (c *Console) oneImport(v *visit) (page, error) {
	found, err := get(v, c.Imports.Get)
	return page{
		template: "import", Title: "Import of " + string(found.Kind), Of: found.ID.String(),
		Status: string(found.Status), Data: found,
	}, err
}
