package dev.lockstep.jobs.internal.run;

import java.nio.file.Path;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilder;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilderFactory;
import org.apache.logging.log4j.core.config.builder.api.LayoutComponentBuilder;
import org.apache.logging.log4j.core.config.builder.impl.BuiltConfiguration;

/** Keeps the logs of Flink and the other libraries off the terminal. */
public final class Logging {
  private Logging() {}

  /** Until {@link #toFile}, logs go nowhere. This does not yet start the logging library. */
  public static void silence() {
    System.setProperty("log4j2.level", "OFF");
    // The JDK's logging is configured by making one of this class, which adds no handler.
    System.setProperty("java.util.logging.config.class", Object.class.getName());
  }

  /**
   * For a process that will never log. It spares the start of the logging library's core, a tenth
   * of a second.
   */
  public static void forgo() {
    System.setProperty(
        "log4j2.loggerContextFactory",
        "org.apache.logging.log4j.simple.SimpleLoggerContextFactory");
    System.setProperty("org.apache.logging.log4j.simplelog.level", "OFF");
  }

  /** For a server, whose supervisor collects what it prints. */
  public static void warningsToStandardError() {
    ConfigurationBuilder<BuiltConfiguration> log = builder();
    log.add(
        log.newAppender("terminal", "Console")
            .addAttribute("target", "SYSTEM_ERR")
            .add(layout(log)));
    log.add(log.newRootLogger(Level.WARN).add(log.newAppenderRef("terminal")));
    Configurator.reconfigure(log.build());
  }

  /** Appends to a file, which rolls over at 20 MB and keeps three older ones. */
  static void toFile(Path file) {
    ConfigurationBuilder<BuiltConfiguration> log = builder();
    log.add(
        log.newAppender("file", "RollingFile")
            .addAttribute("fileName", file.toString())
            .addAttribute("filePattern", file.toString().replace("%", "%%") + ".%i")
            .add(layout(log))
            .addComponent(
                log.newComponent("SizeBasedTriggeringPolicy").addAttribute("size", "20MB"))
            .addComponent(log.newComponent("DefaultRolloverStrategy").addAttribute("max", 3)));
    // Flink's committer warns of a clash among its own metrics at every checkpoint.
    log.add(log.newLogger("org.apache.flink.metrics.MetricGroup", Level.ERROR));
    log.add(log.newRootLogger(Level.INFO).add(log.newAppenderRef("file")));
    Configurator.reconfigure(log.build());
  }

  private static ConfigurationBuilder<BuiltConfiguration> builder() {
    return ConfigurationBuilderFactory.newConfigurationBuilder()
        .setStatusLevel(Level.OFF)
        .setShutdownHook("disable");
  }

  private static LayoutComponentBuilder layout(ConfigurationBuilder<BuiltConfiguration> log) {
    return log.newLayout("PatternLayout")
        .addAttribute("pattern", "%d{ISO8601} %-5p %c{1} - %m%n")
        .addAttribute("charset", "UTF-8");
  }
}
