package search

const WithNames = withNames
