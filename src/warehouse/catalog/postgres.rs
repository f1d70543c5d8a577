//! Reads a catalog in PostgreSQL, as PyIceberg and Java's JDBC catalog write it.

use anyhow::{Context, Result};
use postgres::{Client, Config, NoTls};
use url::Url;

use super::{Catalog, CatalogRow};
use crate::warehouse::remote::Remote;

const MOST_TABLES: i64 = 100_000;

/// Reads the catalogs in every schema of the database that `url` names. If the server is one of the
/// course's services, its other databases are read too.
pub fn read(url: &Url, remote: &Remote) -> Result<Catalog> {
    let read_all = || -> Result<Catalog> {
        let (mut client, mut all) = (connect(url, None, remote)?, Catalog::default());
        add_catalogs(&mut client, &mut all)?;
        if url.port().is_some_and(|port| remote.service_ports.contains(&port)) {
            let others = "SELECT datname FROM pg_database WHERE NOT datistemplate AND datallowconn \
                AND datname <> current_database() ORDER BY 1";
            for row in client.query(others, &[])? {
                add_catalogs(&mut connect(url, row.try_get(0)?, remote)?, &mut all)?;
            }
        }
        Ok(all)
    };
    read_all().with_context(|| format!("PostgreSQL on port {}", url.port().unwrap_or_default()))
}

/// Opens a read-only connection to `database`, or with `None` to the database that `url` names.
fn connect(url: &Url, database: Option<&str>, remote: &Remote) -> Result<Client> {
    let (named, mut config): (Config, _) = (url.as_str().parse()?, Config::new());
    match remote.tunnel_to(url)?.and_then(|socket| socket.parent()) {
        Some(folder) => config.host(&folder.to_string_lossy()),
        None => config.host(url.host_str().unwrap_or_default().trim_matches(['[', ']'])),
    };
    let limit = remote.timeout.as_millis();
    config
        .port(url.port().unwrap_or_default())
        .user(named.get_user().unwrap_or("postgres"))
        .password(named.get_password().unwrap_or_default())
        .dbname(database.or(named.get_dbname()).or(named.get_user()).unwrap_or("postgres"))
        .options(&format!("-c default_transaction_read_only=on -c statement_timeout={limit}"))
        .connect_timeout(remote.timeout);
    Ok(config.connect(NoTls)?)
}

fn add_catalogs(client: &mut Client, catalog: &mut Catalog) -> Result<()> {
    let schemas = "SELECT quote_ident(schemaname) FROM pg_tables WHERE tablename = 'iceberg_tables' ORDER BY 1";
    for schema in client.query(schemas, &[])? {
        add_catalog(client, schema.try_get(0)?, catalog)?;
    }
    Ok(())
}

/// `schema` is safe to put into SQL, because the server has quoted it with `quote_ident`.
fn add_catalog(client: &mut Client, schema: &str, catalog: &mut Catalog) -> Result<()> {
    catalog.is_iceberg = true;
    let tables = format!(
        "SELECT * FROM {schema}.iceberg_tables ORDER BY table_namespace, table_name LIMIT $1"
    );
    let rows = client.query(&tables, &[&(MOST_TABLES + 1)])?;
    anyhow::ensure!(
        rows.len() as i64 <= MOST_TABLES,
        "it has more than the limit of {MOST_TABLES} tables"
    );
    for row in rows {
        // Only newer catalogs have this column, and they list views in the same table.
        if row.try_get::<_, &str>("iceberg_type").is_ok_and(|kind| kind != "TABLE") {
            continue;
        }
        catalog.tables.push(CatalogRow {
            catalog: row.try_get("catalog_name")?,
            namespace: row.try_get("table_namespace")?,
            table: row.try_get("table_name")?,
            metadata_location: row
                .try_get::<_, Option<String>>("metadata_location")?
                .unwrap_or_default(),
            previous_metadata_location: row.try_get("previous_metadata_location")?,
            chosen_by: None,
        });
    }
    let namespaces = format!(
        "SELECT DISTINCT catalog_name, namespace FROM {schema}.iceberg_namespace_properties"
    );
    for row in client.query(&namespaces, &[])? {
        catalog.namespaces.push((row.try_get(0)?, row.try_get(1)?));
    }
    Ok(())
}
