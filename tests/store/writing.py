def write(database, work, *arguments):
    """Returns what `work` does in a transaction of its own."""
    with database.writing() as connection:
        return work(connection, *arguments)
