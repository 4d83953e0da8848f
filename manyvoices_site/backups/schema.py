"""The database's tables as of a given set of migrations, which may be older than the models."""

from collections.abc import Collection, Iterable

from django.apps import apps
from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

Migration = tuple[str, str]
# These apps of Django's are installed, but hold none of our data.
UNUSED_APPS = ("auth", "contenttypes")
# Rows in these tables do not count as data that a restore would overwrite.
_INCIDENTAL = {
    *("auth_permission", "django_content_type", "django_migrations", "django_session"),
    *("projects_guess", "projects_onetimelink"),
}


class UnknownMigration(Exception):
    pass


def applied_migrations() -> list[Migration]:
    return sorted(
        x for x in MigrationRecorder(connection).applied_migrations() if x[0] not in UNUSED_APPS
    )


def models_at(migrations: Collection[Migration]) -> Apps:
    loader = MigrationLoader(None)
    for app, name in migrations:
        if (app, name) not in loader.graph.nodes:
            raise UnknownMigration(f"{app}.{name}")
    return loader.project_state(list(migrations)).apps


def tables_of(models: Apps) -> dict[str, type[Model]]:
    every = models.get_models(include_auto_created=True)
    found = {x._meta.db_table: x for x in every if x._meta.app_label not in UNUSED_APPS}
    return dict(sorted(found.items()))


def migrate(only: Collection[Migration] | None = None) -> None:
    """Applies what is not yet applied, inside the caller's transaction."""

    def check_keys(action: str, *_: object) -> None:
        # PostgreSQL alters no table whose rows still wait for their keys to be checked.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, check_keys)
    targets = executor.loader.graph.leaf_nodes()
    plan = executor.migration_plan(targets)
    if only is not None:
        needed = {x for target in only for x in executor.loader.graph.forwards_plan(target)}
        plan = [(x, backwards) for x, backwards in plan if (x.app_label, x.name) in needed]
    if plan:
        executor.migrate(targets, plan)


def existing_tables() -> list[str]:
    """The tables of any release of Manyvoices, without those of other programs in the database."""
    ours = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return [name for name in connection.introspection.table_names() if name.startswith(ours)]


def holds_data() -> bool:
    with connection.cursor() as cursor:
        for name in sorted(set(existing_tables()) - _INCIDENTAL):
            cursor.execute(f"SELECT 1 FROM {sql_names([name])} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def drop() -> None:
    cascade = " CASCADE" * (connection.vendor == "postgresql")
    with connection.cursor() as cursor:
        for name in existing_tables():
            cursor.execute(f"DROP TABLE {sql_names([name])}{cascade}")


def sql_names(names: Iterable[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))
