usage:
  mandatory-flags:
    desc: Run it in an environment that has the naismith package, such as that of environment.yml.
  software-stack-deployment:
    conda: false
    apptainer: false
  report: false
