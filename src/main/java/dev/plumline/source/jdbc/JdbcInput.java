package dev.plumline.source.jdbc;

import static dev.plumline.jobfile.syntax.SettingTypes.choice;

import dev.plumline.change.Origin;
import dev.plumline.change.Positions;
import dev.plumline.config.JobSpec;
import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.config.SourceSpec.SessionZone;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import dev.plumline.jobfile.syntax.SettingTypes;
import dev.plumline.message.Message;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.TypeCatalog;
import dev.plumline.source.Connector;
import dev.plumline.source.MessageSource;
import dev.plumline.source.SourceType;
import dev.plumline.upstream.SourceDatabase;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Queries with the same columns, read one after another. {@code table: t} is the query {@code
 * SELECT * FROM t}.
 */
public record JdbcInput(
    Login login,
    List<String> queries,
    @Nullable String splitBy,
    boolean positional,
    SessionZone sessionZone)
    implements Connector {
  public static final Option<Secret> URL = Option.of("source.url", SettingTypes::url);
  public static final Option<Secret> USERNAME =
      Option.verbatim("source.username", SettingTypes::secret, null);
  public static final Option<Secret> PASSWORD =
      Option.verbatim("source.password", SettingTypes::secret, null);
  public static final Option<List<String>> QUERY = Option.words("source.query");
  private static final Option<List<String>> TABLE = Option.words("source.table");
  public static final Option<String> SPLIT_BY = Option.of("source.split-by", SettingTypes::word);
  public static final Option<Boolean> POSITIONAL =
      Option.of("source.positional", SettingTypes::bool, "false");
  public static final Option<SessionZone> SESSION_ZONE =
      Option.of("source.session-zone", choice(SessionZone.class), "utc");

  public static final SourceType TYPE =
      new SourceType("jdbc", Option.declaredIn(JdbcInput.class), JdbcInput::read);

  private static JdbcInput read(Section source, ZoneId unused) {
    source.requireOneOf(QUERY, TABLE);
    if (!isMysql(source.need(URL.key()).text())) {
      source.refuse("applies only to MySQL and MariaDB", SESSION_ZONE);
    }
    return new JdbcInput(
        new Login(source.get(URL), source.orNull(USERNAME), source.orNull(PASSWORD)),
        source.has(QUERY)
            ? source.atLeastOne(QUERY)
            : source.atLeastOne(TABLE).stream().map(table -> "SELECT * FROM " + table).toList(),
        source.orNull(SPLIT_BY),
        source.get(POSITIONAL),
        source.get(SESSION_ZONE));
  }

  public static boolean isMysql(String url) {
    return url.startsWith("jdbc:mysql:") || url.startsWith("jdbc:mariadb:");
  }

  @Override
  public String type() {
    return TYPE.name();
  }

  @Override
  public boolean bounded() {
    return true;
  }

  @Override
  public boolean isQuery() {
    return true;
  }

  @Override
  public @Nullable SessionZone mysqlZone() {
    return isMysql(login.url().reveal()) ? sessionZone : null;
  }

  @Override
  public MessageSource<?, ?> source(Plan plan, Positions read) {
    return new QuerySource(plan, this);
  }

  @Override
  public void check(JobSpec job) {
    QueryCheck.describe(this, database(job));
  }

  @Override
  public List<Column> queryColumns(JobSpec job, TypeCatalog target) {
    return QueryCheck.columns(this, database(job), target);
  }

  /** One row of blanks with the result's description, since a check runs no query. */
  @Override
  public void sample(Plan plan, Consumer<Message> to) {
    if (!positional) {
      QueryCheck.Heading result = QueryCheck.describe(this, database(plan.job()));
      String[] blanks = result.names().stream().map(name -> "").toArray(String[]::new);
      var place = new Message.Place(Message.QUERY_TOPIC, 0, new Origin("query:", 1), 0, 0);
      to.accept(
          new Message.Fields(place, result.names(), blanks, null, null, List.of(), result.shape()));
    }
  }

  SourceDatabase database(JobSpec job) {
    return new SourceDatabase("source", login, job.source().timeZone(), sessionZone);
  }
}
