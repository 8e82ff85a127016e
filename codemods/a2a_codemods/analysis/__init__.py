"""Works out what each expression of a project is. Rules ask this, never a name's spelling."""
