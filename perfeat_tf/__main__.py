from perfeat_tf.cli.main import main

main()
