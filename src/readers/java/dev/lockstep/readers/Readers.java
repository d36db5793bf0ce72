package dev.lockstep.readers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Map;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Answers each line of JSON on standard input, a {@link Request}, with one on standard output. */
public final class Readers {
  /**
   * What to read.
   *
   * @param target a table's URI, a statement for Spark, or where the bucket is
   * @param version the snapshot or version to read; null for the newest
   */
  record Request(String reader, String target, Long version) {}

  private Readers() {}

  public static void main(String[] arguments) throws IOException {
    PrintStream replies = new PrintStream(System.out, true, UTF_8);
    System.setOut(System.err);
    ObjectMapper json = new ObjectMapper();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      Object reply;
      try {
        Request request = json.readValue(line, Request.class);
        reply =
            switch (request.reader) {
              case "iceberg" -> IcebergReader.read(request);
              case "kernel" -> KernelReader.read(request);
              case "bucket" -> SeaweedBucket.connect(request.target);
              default -> SparkReader.run(request.target);
            };
      } catch (Exception e) {
        reply = Map.of("error", ExceptionUtils.getStackTrace(e));
      }
      replies.println(json.writeValueAsString(reply));
    }
    Runtime.getRuntime().halt(0);
  }
}
