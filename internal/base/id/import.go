package id

// Import names the loading of one file of records from another system.
type Import = ID[fileImport]

type fileImport struct{}

func (fileImport) prefixes() []string { return []string{"imp"} }
