"""The training step of each backend. Both only take gradients; the `Trainer` does the rest."""

from typing import TYPE_CHECKING, Any

import keras

from perfeat_tf.layers.base import Tensor
from perfeat_tf.training.forward import Batch
from perfeat_tf.training.replicas import Replicas

if TYPE_CHECKING:
    from perfeat_tf.training.trainer import Trainer

Logs = dict[str, Tensor]


def tensorflow_step(trainer: "Trainer", batch: Batch) -> Logs:
    import tensorflow as tf

    @tf.autograph.experimental.do_not_convert
    def step() -> Logs:
        replicas = Replicas(tf.distribute.get_replica_context())
        with tf.GradientTape(persistent=True) as tape:
            totals, logs = trainer.losses_on(batch, replicas)
        gradients = []
        for total, variables in zip(totals, trainer.variables_by_objective(), strict=True):
            found = zip(tape.gradient(total, variables), variables, strict=True)
            gradients.append(
                replicas.mean([tf.zeros(v.shape) if g is None else g for g, v in found])
            )
        trainer.update(gradients, replicas.count)
        if isinstance(trainer.distribute_strategy, tf.distribute.MultiWorkerMirroredStrategy):
            return {name: value[None] for name, value in logs.items()}  # Keras reduces axis 0.
        return logs

    return step()


def jax_step(trainer: "Trainer", state: Any, batch: Batch) -> tuple[Logs, Any]:
    import jax

    *values, metrics = state
    groups = [
        trainer.trainable_variables,
        trainer.non_trainable_variables,
        trainer.optimizer.variables,
    ]
    current = list(zip(keras.tree.flatten(groups), keras.tree.flatten(values), strict=True))

    def objective(own: list[Tensor], n: int) -> tuple[Tensor, Logs]:
        replaced = zip(trainer.variables_by_objective()[n], own, strict=True)
        with keras.StatelessScope([*current, *replaced]):
            totals, logs = trainer.losses_on(batch, Replicas())
        return totals[n], logs

    with keras.StatelessScope(current) as scope:
        gradients = []
        # XLA merges the forward passes, which are identical.
        for n, variables in enumerate(trainer.variables_by_objective()):
            gradient, logs = jax.grad(objective, has_aux=True)([v.value for v in variables], n)
            gradients.append(gradient)
        trainer.update(gradients)
    return logs, (*([scope.get_current_value(v) for v in group] for group in groups), metrics)
