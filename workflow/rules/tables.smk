# A table with no rows has no file, so a step's output is a receipt for its tables. These rules let a
# single table be a target, or the input of a rule of the user's own.
for step, names in TABLES.items():
    is_of_study = step in ("compare", "follow_up", "vary")
    folder = ["{study}"] if is_of_study else ["{study}", "{model}"]

    rule:
        name:
            f"{step}_table"
        input:
            layout.receipt(step, *folder),
        output:
            update(layout.table("{table}", *folder)),
        log:
            layout.log("{table}", *folder),
        wildcard_constraints:
            table="|".join(names),
        localrule: True
        run:
            confirm_table(output[0], log[0])
