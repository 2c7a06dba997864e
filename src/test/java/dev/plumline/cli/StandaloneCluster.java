package dev.plumline.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Program;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.GlobalConfiguration;

/**
 * The processes of a Flink distribution, with ZooKeeper and MinIO, on loopback. Their configuration
 * is {@code flink-conf/config.yaml} with this machine's addresses and credentials.
 */
public final class StandaloneCluster implements AutoCloseable {
  static final String S3_SECRET = "the-secret-of-the-store";
  private static final String LOOPBACK = "127.0.0.1";

  private final Path home =
      Path.of(requireNonNull(System.getenv("FLINK_HOME"), "Run bin/cluster-test"));
  private final Path directory;
  private final Map<String, String> environment = new HashMap<>();
  private final List<Program> programs = new ArrayList<>();
  private final int restPort = freePort();
  private final int s3Port = freePort();
  private final int zooKeeperPort = freePort();
  private final Configuration flink = GlobalConfiguration.loadConfiguration("flink-conf");
  private String compilers = "-XX:TieredStopAtLevel=1";

  /** Every process of Flink's gets the variables. */
  public StandaloneCluster(Path directory, Map<String, String> variables) throws IOException {
    this.directory = directory;
    Files.writeString(
        directory.resolve("log4j.properties"),
        """
        rootLogger.level = info
        rootLogger.appenderRef.console.ref = Console
        appender.console.type = Console
        appender.console.name = Console
        appender.console.layout.type = PatternLayout
        appender.console.layout.pattern = %d %p %c{1} %m%n
        """);
    environment.putAll(variables);
    environment.put("FLINK_CONF_DIR", directory.toString());
    environment.put("FLINK_PLUGINS_DIR", Path.of("target/plugins").toAbsolutePath().toString());
  }

  void startServers() throws IOException {
    Files.createDirectories(storage().resolve("flink"));
    Files.writeString(
        directory.resolve("zoo.cfg"),
        "dataDir=zookeeper\nadmin.enableServer=false\nmaxSessionTimeout=8000\nclientPortAddress=%s\nclientPort=%s\n"
            .formatted(LOOPBACK, zooKeeperPort));
    Program minio =
        new Program(
            directory,
            Map.of(
                "MINIO_ROOT_USER",
                "plumline",
                "MINIO_ROOT_PASSWORD",
                S3_SECRET,
                "MINIO_BROWSER",
                "off",
                "MINIO_UPDATE",
                "off"),
            List.of(
                System.getenv("MINIO"),
                "server",
                "--certs-dir",
                "certs",
                "--address",
                LOOPBACK + ":" + s3Port,
                storage().toString()));
    programs.add(minio);
    java(
            "org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.server.ZooKeeperServerMain",
            "zoo.cfg")
        .awaitOutput("binding to port");
    minio.awaitOutput("API:");
  }

  /** Writes the configuration for the processes that are started from now on. */
  void configure(String clusterId) throws IOException {
    flink.setString("high-availability.type", "zookeeper");
    flink.setString("high-availability.zookeeper.quorum", LOOPBACK + ":" + zooKeeperPort);
    flink.setString("high-availability.cluster-id", clusterId);
    flink.setString("high-availability.storageDir", "s3://flink/ha");
    flink.setString("execution.checkpointing.dir", "s3://flink/checkpoints");
    flink.setString("execution.checkpointing.savepoint-dir", "s3://flink/savepoints");
    flink.setString("s3.endpoint", "http://" + LOOPBACK + ":" + s3Port);
    flink.setString("s3.path.style.access", "true");
    flink.setString("s3.access-key", "plumline");
    flink.setString("s3.secret-key", S3_SECRET);
    writeConfiguration();
  }

  /** The same without ZooKeeper and S3, and with both of the JVM's compilers. */
  public void configureForSpeed() throws IOException {
    compilers = "-XX:TieredStopAtLevel=4";
    flink.setString("high-availability.type", "NONE");
    flink.removeKey("high-availability.storageDir");
    flink.removeKey("execution.checkpointing.savepoint-dir");
    flink.setString(
        "execution.checkpointing.dir", directory.resolve("checkpoints").toUri().toString());
    writeConfiguration();
  }

  private void writeConfiguration() throws IOException {
    Stream.of(
            "rest.address",
            "rest.bind-address",
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "taskmanager.host",
            "taskmanager.bind-host")
        .forEach(key -> flink.setString(key, LOOPBACK));
    flink.setString("rest.port", String.valueOf(restPort));
    flink.setString("rest.bind-port", String.valueOf(restPort));
    flink.setString("blob.server.port", "0");
    flink.setString("taskmanager.rpc.port", "0");
    flink.setString("io.tmp.dirs", directory.toString());
    flink.setString("web.tmpdir", directory.toString());
    flink.setString("user.artifacts.base-dir", directory.resolve("artifacts").toString());
    // The Prometheus reporter cannot be kept to loopback.
    flink.setString("metrics.reporters", "none");
    Files.write(
        directory.resolve("config.yaml"),
        ConfigurationUtils.convertConfigToWritableLines(flink, true));
  }

  public Program session() {
    return daemon("org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint");
  }

  Program application(String... arguments) {
    return daemon(
        "org.apache.flink.container.entrypoint.StandaloneApplicationClusterEntryPoint", arguments);
  }

  /** Has Flink divide the configured memory first, as its start script does. */
  public Program taskManager() {
    String budget =
        java(
                "org.apache.flink.runtime.util.bash.BashJavaUtils",
                "GET_TM_RESOURCE_PARAMS",
                "--configDir",
                ".")
            .exits(0);
    List<String> results =
        budget.lines().filter(line -> line.startsWith("BASH_JAVA_UTILS_EXEC_RESULT:")).toList();
    return daemon(
        "org.apache.flink.runtime.taskexecutor.TaskManagerRunner",
        results.get(1).split(":", 2)[1].split(" "));
  }

  /** The {@code flink} command. */
  public Program client(String... arguments) {
    return start(clientCommand(arguments));
  }

  /** Its command line, which needs the {@link #environment}. */
  public List<String> clientCommand(String... arguments) {
    return command("org.apache.flink.client.cli.CliFrontend", arguments);
  }

  public Map<String, String> environment() {
    return environment;
  }

  private Program daemon(String mainClass, String... arguments) {
    List<String> all = new ArrayList<>(List.of("--configDir", directory.toString()));
    all.addAll(List.of(arguments));
    return java(mainClass, all.toArray(String[]::new));
  }

  private Program java(String mainClass, String... arguments) {
    return start(command(mainClass, arguments));
  }

  private List<String> command(String mainClass, String... arguments) {
    List<String> command =
        new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin/java").toString()));
    Pattern.compile("\\S+")
        .matcher(
            flink.get(CoreOptions.FLINK_DEFAULT_JVM_OPTIONS)
                + " "
                + flink.get(CoreOptions.FLINK_JVM_OPTIONS))
        .results()
        .forEach(option -> command.add(option.group()));
    command.addAll(
        List.of(
            compilers,
            "-Dlog4j.configurationFile=" + directory.resolve("log4j.properties"),
            "-cp",
            home.resolve("lib/*") + ":" + home.resolve("bin/bash-java-utils.jar"),
            mainClass));
    command.addAll(List.of(arguments));
    return command;
  }

  private Program start(List<String> command) {
    Program program = new Program(directory, environment, command);
    programs.add(program);
    return program;
  }

  public String rest(String path) throws IOException, InterruptedException {
    HttpResponse<String> response =
        HttpClient.newHttpClient()
            .send(
                HttpRequest.newBuilder(URI.create("http://" + LOOPBACK + ":" + restPort + path))
                    .build(),
                HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(path).isEqualTo(200);
    return response.body();
  }

  String logs() {
    return programs.stream().map(Program::output).collect(joining("\n"));
  }

  /** MinIO's own directory, which has the objects' bytes as they are. */
  Path storage() {
    return directory.resolve("s3");
  }

  private static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    programs.forEach(Program::close);
    Files.writeString(Path.of("target/cluster-test.log"), logs());
  }
}
