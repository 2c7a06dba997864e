package dev.plumline.faults;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.testing.Postgres;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An upstream database that the job mirrors with {@code evolve}, in whole rows. Its keys move on,
 * so that there are always new ones. Its tables are their own oracle.
 */
final class Shop implements Changes, AutoCloseable {
  /** The one table that {@code sync} is given. In any other it would hide what the job lost. */
  static final String MENDED = "shop.mended";

  private static final String ORDERS = "shop.orders";
  private static final String KEYLESS = "shop.visits";

  private final EmbeddedPostgres server = Postgres.builder().start();
  private final Postgres database = new Postgres(Postgres.address(server));
  private final Session session = database.session();
  private final Random random;

  /** By table, the type of each column but {@code id}. */
  private final Map<String, Map<String, String>> tables = new LinkedHashMap<>();

  private final AtomicInteger reshapesDue = new AtomicInteger(1);
  private int reshapes;
  private String newest;
  private long leastId;

  Shop(long seed) throws IOException, SQLException {
    random = new Random(seed);
    session.execute("CREATE SCHEMA shop; CREATE TABLE " + KEYLESS + " (id int)");
    create(ORDERS);
    create(MENDED);
  }

  String upstreamYaml() {
    return "upstream:\n" + database.targetYaml();
  }

  /** One table is there already. It has no index, so that its merges scan it. */
  @Override
  public String prepare(Postgres target) {
    String layout = " WITH (appendonly = true, orientation = column) DISTRIBUTED BY (id)";
    target.execute(
        "CREATE SCHEMA shop; CREATE TABLE %s (id bigint, n int, note text)%s"
            .formatted(ORDERS, target.server().greenplum() ? layout : ""));
    return "- {name: '{schema}.*', from: 'shop\\..*', evolve: true}\n";
  }

  /** Has the next batch begin with a new table, a new column or a wider one. */
  void reshape() {
    reshapesDue.incrementAndGet();
  }

  private void create(String table) throws SQLException {
    session.execute("CREATE TABLE " + table + " (id bigint PRIMARY KEY, n int, note text)");
    tables.put(table, new LinkedHashMap<>(Map.of("n", "int", "note", "text")));
    newest = table;
  }

  private void alter(String table, String how, String column, String type) throws SQLException {
    session.execute("ALTER TABLE " + table + " " + how.formatted(column, type));
    tables.get(table).put(column, type);
  }

  @Override
  public List<Message> next(int size) throws SQLException {
    if (reshapes < reshapesDue.get()) {
      String column = "added" + reshapes;
      switch (reshapes++ % 4) {
        case 0 -> create("shop.table" + reshapes);
        case 1 -> alter(newest, "ADD %s %s", column, "text");
        case 2 -> alter(newest, "ALTER %s TYPE %s", "n", "bigint");
        default -> alter(random.nextBoolean() ? ORDERS : MENDED, "ADD %s %s", column, "int");
      }
    }
    List<Message> messages = new ArrayList<>();
    for (String table : List.of(ORDERS, MENDED, newest)) {
      for (int i = 0; i < size; i++) {
        long id = leastId + random.nextInt(20 * size);
        // A batch ends with a write, so that each table has a row and each column a value.
        boolean delete = i < size - 1 && random.nextInt(5) == 0;
        String sql = delete ? "DELETE FROM " + table + " x WHERE id = " + id : upsert(table, id);
        run(table, id, delete, sql, messages);
      }
    }
    leastId += size / 2;
    visit(messages);
    return messages;
  }

  private String upsert(String table, long id) {
    Map<String, String> columns = tables.get(table);
    String names = String.join(", ", columns.keySet());
    String values = columns.values().stream().map(this::value).collect(joining(", "));
    return "INSERT INTO %s AS x (id, %s) VALUES (%d, %s) ON CONFLICT (id) DO UPDATE SET (%2$s) = (%4$s)"
        .formatted(table, names, id, values);
  }

  private String value(String type) {
    return switch (type) {
      case "int" -> "" + random.nextInt();
      case "bigint" -> "" + random.nextLong();
      default -> Sql.literal("é\t\\N\n" + random.nextInt(1000));
    };
  }

  /** Rows without a key, many of them equal: one comes, and now and then one goes. */
  private void visit(List<Message> messages) throws SQLException {
    int id = random.nextInt(10);
    String oneOfThem = "(SELECT ctid FROM %s WHERE id = %d LIMIT 1)".formatted(KEYLESS, id);
    if (random.nextBoolean()) {
      run(KEYLESS, id, true, "DELETE FROM " + KEYLESS + " x WHERE ctid = " + oneOfThem, messages);
    }
    run(KEYLESS, id, false, "INSERT INTO " + KEYLESS + " AS x VALUES (" + id + ")", messages);
  }

  private void run(String table, long id, boolean delete, String sql, List<Message> messages)
      throws SQLException {
    for (String row : session.list(sql + " RETURNING row_to_json(x)", x -> x.getString(1))) {
      Message message = Message.of(table, id, delete, row);
      messages.add(table.equals(KEYLESS) ? new Message(null, message.value()) : message);
    }
  }

  @Override
  public void assertLanded(Postgres target) {
    tables.forEach(
        (table, columns) ->
            assertEqual(target, table, "id, " + String.join(", ", columns.keySet())));
    assertEqual(target, KEYLESS, "id");
  }

  private void assertEqual(Postgres target, String table, String columns) {
    String query = "SELECT " + columns + " FROM " + table;
    Changes.assertSame(table, target.rows(query), database.rows(query));
  }

  @Override
  public void close() throws IOException {
    session.close();
    server.close();
  }
}
