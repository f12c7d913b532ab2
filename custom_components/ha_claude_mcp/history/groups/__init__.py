"""`group_by`: reads the entities of an area, floor or label, or all, as one."""
