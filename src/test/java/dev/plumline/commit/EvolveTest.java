package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.db.Session;
import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.FutureTask;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The job's own DDL, with two decoders, and with crashes between its steps. */
class EvolveTest {
  private static final String PLAIN = Job.WATCHED + "tables: [{name: t, key: id, evolve: true}]";
  private static final String CANAL = Job.WATCHED.replace("json", "canal-json");
  private static final String MIRROR = CANAL + "tables: [{name: '{schema}.*', evolve: true}]";

  @RegisterExtension final Job job = new Job();

  private Launch launch(String yaml) throws IOException {
    return Launch.prepare(job.define(yaml).spec(), new Configuration(), Job.AFRESH);
  }

  private static String canal(String type, String table, String key, String types, String row) {
    return "{'database':'shop','table':'%s','type':'%s','isDdl':false,'pkNames':%s,'mysqlType':%s,'data':[%s]}"
        .formatted(table, type, key, types, row);
  }

  private static String insert(String table, int id) {
    return canal("INSERT", table, "['id']", "{'id':'int'}", "{'id':'" + id + "'}");
  }

  private String types(String table) {
    return String.join(
        ", ",
        job.db.rows(
            "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0 ORDER BY attnum"
                .formatted(table)));
  }

  @Test
  void columnsAreWidenedBeforeAnyValueIsRoundedOrCut() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id smallint PRIMARY KEY, price numeric(4,1), code varchar(2), ratio real, day date, at timestamp(0), n int)");
    try (Attempt attempt = new Attempt(launch(PLAIN), null)) {
      attempt.feed("{'id':1,'price':1.5,'code':'ab','ratio':0.5,'day':'2026-01-02','n':1}");
      assertThat(job.db.count("plumline.ddl")).isZero();
      attempt.reader(1).feed("{'id':70000,'price':1.25,'code':'ab ','ratio':16777217}");
      attempt
          .reader(0)
          .feed("{'id':2,'day':'2026-01-02 03:04','at':'2026-01-02 03:04:05.678','n':'many'}");
      attempt.commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder(
            "1|1.5|ab|0.5|2026-01-02 00:00:00|null|1",
            "70000|1.25|ab |16777217|null|null|null",
            "2|null|null|null|2026-01-02 03:04:00|2026-01-02 03:04:05.678|many");
  }

  @Test
  void orderColumnIsWidenedToo() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, at timestamp(0), v text)");
    try (Attempt attempt = new Attempt(launch(PLAIN.replace("key: id", "order-by: at")), null)) {
      attempt.feed("{'id':1,'at':'2026-01-02 03:04:05.2','v':'new'}");
      attempt.feed("{'id':1,'at':'2026-01-02 03:04:05.1','v':'old'}").commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|2026-01-02 03:04:05.2|new");
  }

  @ParameterizedTest
  @CsvSource({"'', add", "', at date', widen"})
  void crashAfterDdlOnTheOrderColumnIsRestored(String column, String word) throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, v text" + column + ")");
    String yaml = PLAIN.replace("key: id", "order-by: at").replace("true", "[" + word + "]");
    String record = "{'id':1,'at':'2026-01-02 03:04:05','v':'x'}";
    Attempt.Checkpoint before;
    try (Attempt attempt = new Attempt(launch(yaml), null)) {
      before = attempt.commit(1);
      attempt.feed(record);
    }
    try (Attempt attempt = new Attempt(launch(yaml), before)) {
      attempt.feed(record).commit(2);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|x|2026-01-02 03:04:05");
  }

  @Test
  void lateRecordStillLosesAColumnThatWasWidenedToText() throws Exception {
    try (Attempt attempt = new Attempt(launch(PLAIN.replace("id", "id, order-by: v")), null)) {
      attempt.feed("{'id':1,'v':5,'n':1}").commit(1);
      attempt.feed("{'id':2,'v':1,'n':'many'}", "{'id':1,'v':3,'n':9}").commit(2);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|5|1", "2|1|many");
  }

  @Test
  void keyOfAnotherKindIsAWarningWhereRecordsMayComeLate() throws Exception {
    try (Attempt attempt = new Attempt(launch(PLAIN.replace("id", "id, order-by: v")), null)) {
      attempt.feed("{'id':1,'v':5}", "{'id':'one','v':1}").commit(1);
    }

    assertThat(job.status().tables().get(0).totals().warnings())
        .singleElement()
        .asString()
        .contains("another kind of type", "late record");
  }

  @Test
  void withoutWidenAValueIsRoundedOrRejectedAsBefore() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, price numeric(4,1))");
    try (Attempt attempt = new Attempt(launch(PLAIN.replace("true", "[add]")), null)) {
      attempt.feed("{'id':1,'price':1.25,'more':true}", "{'id':2,'price':12345}").commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|1.3|t");
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects")).containsExactly("topic-0@1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "maxwell-json | {'database':'shop','table':'t','type':'insert','primary_key_columns':['id'],'data':{%s}}",
        "ogg-json | {'table':'SHOP.T','op_type':'I','primary_keys':['id'],'after':{%s}}",
        "debezium-flat-json | {%s,'__op':'c','__deleted':'false','__db':'shop','__table':'t'}"
      })
  void formatThatDescribesNothingIsFollowedByItsValues(String format, String record)
      throws Exception {
    String key = format.contains("flat") ? ", key: id" : "";
    String yaml =
        MIRROR.replace("canal-json", format).replace("evolve: true", "evolve: true" + key);
    try (Attempt attempt = new Attempt(launch(yaml), null)) {
      attempt
          .feed(record.formatted("'id':1,'n':1"), record.formatted("'id':1,'n':1.5,'more':'x'"))
          .commit(1);
    }

    assertThat(types("shop.t")).isEqualTo("bigint, numeric, text");
    assertThat(job.db.rows("SELECT * FROM shop.t")).containsExactly("1|1.5|x");
  }

  @Test
  void keyThatIsWidenedToTextKeepsItsRowsThroughACrash() throws Exception {
    Launch launch = launch(PLAIN);
    Attempt.Checkpoint pending;
    try (Attempt attempt = new Attempt(launch, null)) {
      attempt.feed("{'id':1,'n':1}", "{'id':2,'n':1}").commit(1);
      pending = attempt.feed("{'id':1,'n':2}").checkpoint(2);
      attempt.feed("{'id':'one','n':3}");
    }
    try (Attempt attempt = new Attempt(launch, pending)) {
      attempt.feed("{'id':'one','n':3}", "{'id':2,'n':4}").commit(3);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|2", "2|4", "one|3");
  }

  @Test
  void truncateThatCannotBeAppliedSaysWhy() throws Exception {
    job.db.execute(
        "CREATE SCHEMA shop; CREATE TABLE shop.t (id int); INSERT INTO shop.t VALUES (7)");
    try (Attempt attempt = new Attempt(launch(MIRROR), null)) {
      attempt.feed("{'database':'shop','table':'t','type':'TRUNCATE','isDdl':true,'data':null}");
      attempt.feed(insert("t", 1), insert("t", 1)).commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM shop.t")).containsExactlyInAnyOrder("7", "1");
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("the table's key", "sync");
  }

  @Test
  void notNullIsLiftedFromAColumnThatTheSourceDropped() throws Exception {
    job.db.execute(
        "CREATE SCHEMA shop; CREATE TABLE shop.t (id int PRIMARY KEY, gone text NOT NULL)");
    try (Attempt attempt = new Attempt(launch(MIRROR), null)) {
      attempt.feed(
          canal("INSERT", "t", "['id']", "{'id':'int','gone':'text'}", "{'id':'1','gone':'x'}"));
      assertThat(job.db.count("plumline.ddl")).isZero();
      attempt.feed(insert("t", 2)).commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM shop.t")).containsExactlyInAnyOrder("1|x", "2|null");
  }

  @Test
  void keyIsTheTablesElseTheMessagesElseNone() throws Exception {
    job.db.execute(
        "CREATE SCHEMA shop; CREATE TABLE shop.own (id int, n int PRIMARY KEY); CREATE TABLE shop.told (id int, n int); CREATE TABLE shop.none (id int, n int)");
    try (Attempt attempt = new Attempt(launch(CANAL + "tables: [{name: shop.*}]"), null)) {
      for (String table : List.of("own", "told", "none")) {
        String key = table.equals("none") ? "null" : "['id']";
        for (String row :
            List.of("{'id':'1','n':'1'}", "{'id':'1','n':'2'}", "{'id':'1','n':'2'}")) {
          attempt.feed(canal("INSERT", table, key, "null", row));
        }
      }
      attempt.feed(canal("DELETE", "none", "null", "null", "{'id':'1','n':'1'}")).commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM shop.own")).containsExactlyInAnyOrder("1|1", "1|2");
    assertThat(job.db.rows("SELECT * FROM shop.told")).containsExactly("1|2");
    assertThat(job.db.rows("SELECT * FROM shop.none")).containsExactly("1|2", "1|2");
  }

  @Test
  void truncateThatComesFirstDecidesNothingAboutTheKey() throws Exception {
    try (Attempt attempt = new Attempt(launch(MIRROR), null)) {
      attempt.feed("{'database':'shop','table':'t','type':'TRUNCATE','isDdl':true,'data':null}");
      attempt.feed(insert("t", 1), insert("t", 1)).commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM shop.t")).containsExactly("1");
  }

  @Test
  void nameThatAnotherSpellingTookMeanwhileIsChosenAgain() throws Exception {
    try (Attempt attempt = new Attempt(launch(MIRROR), null)) {
      // The first decoder chooses the name, and cannot yet make the table.
      attempt.feed(canal("INSERT", "USERS", "['id']", "null", "{'id':null}"));
      attempt.reader(1).feed(insert("users", 1));
      attempt
          .reader(0)
          .feed(canal("INSERT", "USERS", "['id']", "{'id':'int','n':'int'}", "{'id':'2','n':'3'}"));
      attempt.reader(1).feed(insert("Users", 4)).commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM shop.users")).containsExactly("1");
    assertThat(job.db.rows("SELECT * FROM shop.\"USERS\"")).containsExactly("2|3");
    assertThat(job.db.rows("SELECT * FROM shop.\"Users\"")).containsExactly("4");
  }

  @Test
  void droppedTableIsMadeAgain() throws Exception {
    try (Attempt attempt = new Attempt(launch(PLAIN), null)) {
      attempt.feed("{'id':1,'n':1}").commit(1);
      job.db.execute("DROP TABLE t");
      attempt.feed("{'id':2,'n':2}").commit(2);
      attempt.feed("{'id':3,'n':3}");
      job.db.execute("DROP TABLE t");
      attempt.feed("{'id':4,'n':4,'more':true}").commit(3);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("3|3|null", "4|4|t");
  }

  @Test
  void ddlWaitsForAReaderWithoutHoldingUpOthers() throws Exception {
    try (Attempt attempt = new Attempt(launch(PLAIN), null);
        Session reader = job.db.session()) {
      attempt.feed("{'id':1}").commit(1);
      reader.execute("BEGIN; SELECT * FROM t");
      var adding = new FutureTask<>(() -> attempt.feed("{'id':2,'n':2}"));
      new Thread(adding).start();
      await()
          .until(() -> job.db.count("pg_locks WHERE relation = 't'::regclass AND NOT granted") > 0);

      assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1");

      reader.execute("COMMIT");
      adding.get().commit(2);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|null", "2|2");
  }

  /** Each column's values outgrow its type step by step, and are written the same as text. */
  @Test
  void eachChangeIsMadeOnceAndNoValueIsLostThroughCrashes() throws Exception {
    Random random = new Random(Long.getLong("plumline.test.seed", 14));
    List<String> ladder = List.of("%d", "9000000000000000000%d", "0.%d5", "'0%d'");
    List<List<String>> batches = new ArrayList<>();
    Map<Integer, String[]> expected = new TreeMap<>();
    for (int batch = 0; batch < 8; batch++) {
      batches.add(new ArrayList<>());
      for (int i = 0; i < 8; i++) {
        int id = random.nextInt(12);
        int column = random.nextInt(Math.min(5, batch + 1));
        String value = ladder.get(random.nextInt(Math.min(4, 1 + batch - column))).formatted(i);
        batches.get(batch).add("{'id':%d,'c%d':%s}".formatted(id, column, value));
        expected.computeIfAbsent(id, unused -> new String[5])[column] = value.replace("'", "");
      }
    }
    Launch launch = launch(PLAIN);
    Attempt.Checkpoint last = null;
    for (int batch = 0; batch < batches.size(); ) {
      try (Attempt attempt = new Attempt(launch, last)) {
        for (boolean crash = false; !crash && batch < batches.size(); ) {
          for (String record : batches.get(batch)) {
            attempt.reader(random.nextInt(2)).feed(record);
          }
          crash = random.nextInt(3) == 0;
          if (!crash || random.nextBoolean()) {
            last = attempt.checkpoint(++batch);
            if (!crash || batch == batches.size()) {
              attempt.complete(batch);
            }
          }
        }
      }
    }

    assertThat(job.db.rows("SELECT id, c0, c1, c2, c3, c4 FROM t ORDER BY id"))
        .containsExactlyElementsOf(
            expected.entrySet().stream()
                .map(row -> row.getKey() + "|" + String.join("|", row.getValue()))
                .toList());
    assertThat(types("t")).startsWith("bigint, text");
    assertThat(job.db.rows("SELECT statement FROM plumline.ddl")).doesNotHaveDuplicates();
    assertThat(job.db.count("plumline.rejects")).isZero();
  }
}
